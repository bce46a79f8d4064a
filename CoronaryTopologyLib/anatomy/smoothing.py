"""Smoothing a centreline, and its radii from volume."""

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import splu

from ..topology.forest import graph_of
from .lengths import edge_lengths

LINE_SIGMA_MM = 1.0
AREA_SIGMA_MM = 0.5


def smooth_line(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Without this, the staircase of voxels makes a vessel too long and so too thin. Tips and forks stay put."""
    pinned = np.bincount(edges.ravel(), minlength=len(points)) != 2
    weights = _node_lengths(points, edges) + 1e6 * pinned
    return _diffuse(points * weights[:, None], weights, points, edges, LINE_SIGMA_MM)


def radius_from_volume(points: np.ndarray, edges: np.ndarray, volume_mm3: np.ndarray) -> np.ndarray:
    """Area is volume over length. A tip also collects the cap beyond it, so it takes its neighbours' area."""
    length_mm = _node_lengths(points, edges)
    weight = np.where(np.bincount(edges.ravel(), minlength=len(points)) == 2, 1.0, 1e-6)
    ball_mm = np.cbrt(3 * volume_mm3 / (4 * np.pi))
    length_mm = np.where(weight == 1, length_mm, 2 * ball_mm + 1e-3)  # all that a piece of one or two nodes has
    return np.sqrt(_diffuse(volume_mm3 * weight, length_mm * weight, points, edges, AREA_SIGMA_MM).clip(min=0) / np.pi)


def averaged(values: np.ndarray, points: np.ndarray, edges: np.ndarray, sigma_mm: float) -> np.ndarray:
    """A running mean along the tree."""
    weights = _node_lengths(points, edges) + 1e-3
    return _diffuse(values * weights, weights, points, edges, sigma_mm)


def _node_lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(edges.ravel(), np.repeat(edge_lengths(points, edges), 2), len(points)) / 2


def _diffuse(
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
