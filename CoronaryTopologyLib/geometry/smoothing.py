"""Smoothing a centreline, and values along it."""

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from .lengths import edge_lengths

LINE_SIGMA_MM = 1.0
STEPS = 3


def smooth_line(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Without this, the staircase of voxels makes a vessel too long and so too thin. Tips and forks stay put."""
    pinned = np.bincount(edges.ravel(), minlength=len(points)) != 2
    return Blur(points, edges, LINE_SIGMA_MM, node_lengths(points, edges) + 1e6 * pinned)(points)


def neighbours(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes on either side of each. A tip stands for the one that it lacks, and a fork gets two of its own."""
    ends, own = np.concatenate([edges, edges[:, ::-1]]), np.arange(count)
    first, last = np.full(count, count), np.full(count, -1)
    np.minimum.at(first, *ends.T)
    np.maximum.at(last, *ends.T)
    return np.where(first >= last, own, first), np.where(last < 0, own, last)


def tangents(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(N, 3): the line's direction at each node, either way round."""
    first, last = neighbours(edges, len(points))
    along = points[last] - points[first]
    return along / np.linalg.norm(along, axis=1, keepdims=True).clip(min=1e-9)


def node_lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(edges.ravel(), np.repeat(edge_lengths(points, edges), 2), len(points)) / 2


class Blur:
    """A weighted running mean along the tree. Three implicit steps of the heat equation are nearly Gaussian."""

    def __init__(
        self, points: np.ndarray, edges: np.ndarray, sigma_mm: float, weights: np.ndarray | None = None
    ) -> None:
        self.weights = node_lengths(points, edges) + 1e-3 if weights is None else weights
        conductance = sigma_mm**2 / (2 * STEPS) / edge_lengths(points, edges).clip(min=0.01)
        (one, other), own = edges.T, np.arange(len(points))
        diagonal = self.weights + np.bincount(edges.ravel(), np.repeat(conductance, 2), len(points))
        places = np.concatenate([own, one, other]).astype(np.int32), np.concatenate([own, other, one]).astype(np.int32)
        matrix = csc_array((np.concatenate([diagonal, -conductance, -conductance]), places), shape=(len(own), len(own)))
        self._solve = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1).solve

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Of (N,) values, or of each column of (N, K)."""
        for _ in range(STEPS):
            values = self._solve((values.T * self.weights).T)
        return values
