"""From a voxel skeleton's N points to a tree without loops, spurs or ragged ends."""

import math

import numpy as np

from ..geometry.lengths import edge_lengths, settled, step_lengths
from ..topology.forest import Forest, best_of_each, label_nodes, spanning_edges

SPUR_MARGIN_MM = 2.0
STAIRCASE = 1.15  # how much longer a path through voxel centres is than the line that it follows
END_CAP_SLOPE = 0.4  # a vessel that widens faster than this, in mm of radius per mm, is still in its end cap
END_CAP_MM = 6.0
POINTED_END_MM = 4.0


def open_loops(points: np.ndarray, pairs: np.ndarray, thickness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep the thickest links first, so that each loop is cut at its thinnest. This merges junction clusters too."""
    ranked = pairs[np.lexsort((settled(edge_lengths(points, pairs)), -settled(thickness[pairs].min(axis=1))))]
    kept = spanning_edges(ranked, len(points))
    return ranked[kept], np.delete(ranked, kept, axis=0)


def prune_spurs(points: np.ndarray, edges: np.ndarray, radius_mm: np.ndarray) -> np.ndarray:
    """(N,): each node itself, or for a node on a spur the fork that the spur leaves."""
    forest = Forest.grown(edges, len(points))
    depth = forest.from_root(step_lengths(points, forest))
    # The node farthest from any node ends the piece's longest path, so it is on no spur.
    forest = Forest.grown(edges, len(points), best_of_each(label_nodes(edges, len(points)), settled(depth)))
    depth = forest.from_root(step_lengths(points, forest))
    reach = settled((forest.from_tips(depth, np.maximum) - depth[forest.upstream]) / STAIRCASE)
    starts_spur = (
        (forest.parent >= 0) & ~forest.favourites(reach) & (reach <= radius_mm[forest.upstream] + SPUR_MARGIN_MM)
    )
    return forest.heads(~forest.at_or_below(starts_spur))


def trim_tips(points: np.ndarray, edges: np.ndarray, radius_mm: np.ndarray) -> np.ndarray:
    """(N,): each node itself, or for a node in a vessel's end cap the node at which the cap ends.

    A line that runs on to the very surface would read as a narrowing there.
    """
    stand_in = np.arange(len(points))
    for cap in tip_runs(points, edges, END_CAP_MM):
        end = settled(radius_mm[cap] - END_CAP_SLOPE * np.linalg.norm(points[cap] - points[cap[0]], axis=1)).argmax()
        stand_in[cap[:end]] = cap[end]
    return stand_in[stand_in]


def without_pointed_ends(radius_mm: np.ndarray, points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A mask that comes to a point says nothing of the vessel there, and r⁻⁴ would make it the tightest place."""
    radius_mm = radius_mm.copy()
    for end in tip_runs(points, edges, POINTED_END_MM):
        if radius_mm[end[0]] <= 1.15 * radius_mm[end].min():  # with a shoulder before it, a narrowing is real
            radius_mm[end] = radius_mm[end].clip(min=radius_mm[end[-1]])
    return radius_mm


def tip_runs(points: np.ndarray, edges: np.ndarray, reach_mm: float) -> list[np.ndarray]:
    """From each tip inwards, the nodes within `reach_mm` and short of a fork. Two tips share a short piece."""
    degree = np.bincount(edges.ravel(), minlength=len(points))
    sum_of_neighbours = np.bincount(edges.ravel(), edges[:, ::-1].ravel(), len(points)).astype(int).tolist()
    runs = []
    for tip in np.flatnonzero(degree == 1).tolist():
        path, start = [tip, sum_of_neighbours[tip]], points[tip].tolist()
        while degree[path[-1]] == 2 and math.dist(points[path[-1]].tolist(), start) < reach_mm - 1e-4:
            path.append(sum_of_neighbours[path[-1]] - path[-2])
        runs.append(np.array(path[: len(path) // 2] if degree[path[-1]] == 1 else path[:-1]))
    return runs
