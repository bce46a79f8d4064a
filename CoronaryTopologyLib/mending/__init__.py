"""Mending a mask: joining its loose pieces to their arteries. It never sees a reference."""
