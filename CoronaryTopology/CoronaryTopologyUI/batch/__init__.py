"""Scoring many cases in Slicer with no main window, by the library's own pairing and runner."""
