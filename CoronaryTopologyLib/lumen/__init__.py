"""Reading the CT along a vessel. It knows lines and radii in RAS mm, and no anatomy."""
