"""The Slicer front of CoronaryTopology. It loads with no pip package installed; none of it is public API."""
