"""Lengths along a centreline."""

import numpy as np

from ..topology.forest import Forest


def edge_lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)


def step_lengths(points: np.ndarray, forest: Forest) -> np.ndarray:
    """(N,): each node's distance from its parent."""
    return np.linalg.norm(points - points[forest.upstream], axis=1)


def settled(values: np.ndarray) -> np.ndarray:
    """Rounded, so that lengths which are equal on the grid stay tied after a header's rounding."""
    return np.round(values, 3)
