"""Many cases: pairing their files, scoring them, and the table of results."""
