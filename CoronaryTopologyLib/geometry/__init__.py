"""Curves, frames and lengths, and smoothing along a line."""
