"""A cohort as people read it: its summary, a page for each case, and the terminal."""
