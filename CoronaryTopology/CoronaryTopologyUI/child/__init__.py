"""Long work in a child process. All but `job` runs there, and so does not import Slicer."""
