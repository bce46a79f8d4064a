"""Grids, masks and images: reading, writing and putting two masks on one grid."""
