"""Several methods side by side: the tables for a paper, and comparison.json."""
