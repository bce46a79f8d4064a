"""How far each metric moves under a known edit of the tree."""
