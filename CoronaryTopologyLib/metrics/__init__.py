"""Overlap, distance and connectedness scores, and the table that describes them."""
