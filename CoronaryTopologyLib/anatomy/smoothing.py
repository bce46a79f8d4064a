"""Smoothing a centreline, and values along it."""

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import splu

from ..topology.forest import graph_of
from .lengths import edge_lengths

LINE_SIGMA_MM = 1.0


def smooth_line(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Without this, the staircase of voxels makes a vessel too long and so too thin. Tips and forks stay put."""
    pinned = np.bincount(edges.ravel(), minlength=len(points)) != 2
    weights = node_lengths(points, edges) + 1e6 * pinned
    return diffuse(points * weights[:, None], weights, points, edges, LINE_SIGMA_MM)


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


def averaged(values: np.ndarray, points: np.ndarray, edges: np.ndarray, sigma_mm: float) -> np.ndarray:
    """A running mean along the tree."""
    weights = node_lengths(points, edges) + 1e-3
    return diffuse(values * weights, weights, points, edges, sigma_mm)


def node_lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(edges.ravel(), np.repeat(edge_lengths(points, edges), 2), len(points)) / 2


def diffuse(
    amounts: np.ndarray, weights: np.ndarray, points: np.ndarray, edges: np.ndarray, sigma_mm: float
) -> np.ndarray:
    """Amount per weight, blurred along the tree. Three implicit steps of the heat equation are nearly Gaussian."""
    steps = 3
    conductance = graph_of(edges, len(points), sigma_mm**2 / (2 * steps) / edge_lengths(points, edges).clip(min=0.01))
    conductance = conductance + conductance.T
    solve = splu((diags_array(weights + conductance.sum(axis=1)) - conductance).tocsc()).solve
    density = solve(amounts)
    for _ in range(steps - 1):
        density = solve((density.T * weights).T)
    return density
