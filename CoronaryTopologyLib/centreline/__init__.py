"""From a mask to a graph of its centrelines, with the area at each node."""
