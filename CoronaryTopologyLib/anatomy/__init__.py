"""The rooted centreline tree in mm: radii, ostia, names, breaks, lesions and territories."""
