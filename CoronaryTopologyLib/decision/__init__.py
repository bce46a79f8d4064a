"""The doubts, and the decision."""
