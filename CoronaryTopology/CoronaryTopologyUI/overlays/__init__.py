"""What the views show of a result: one file for each kind of overlay."""
