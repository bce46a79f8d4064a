"""What the module reads from the scene and keeps in it."""
