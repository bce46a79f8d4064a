"""The search for ostia and gaps, and the rooted tree that it gives."""
