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


def tangents(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(N, 3): the line's direction at each node, either way round. At a fork, that between two of its neighbours."""
    ends = np.concatenate([edges, edges[:, ::-1]])
    first, last = np.full(len(points), len(points)), np.full(len(points), -1)
    np.minimum.at(first, *ends.T)
    np.maximum.at(last, *ends.T)
    own = np.arange(len(points))
    along = points[np.where(last < 0, own, last)] - points[np.where(first >= last, own, first)]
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
