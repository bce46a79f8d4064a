"""Skeletons, junctions, branches and components: voxels and graphs, no anatomy."""
