"""Breaks, false joins, stenoses and fusions."""
