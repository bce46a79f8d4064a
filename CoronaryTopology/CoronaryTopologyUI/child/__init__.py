"""What runs in the worker process, and so does not import Slicer."""
