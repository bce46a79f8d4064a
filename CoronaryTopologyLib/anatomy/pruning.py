"""From a voxel skeleton's N points to a tree without loops, spurs or ragged ends."""

import numpy as np

from ..topology.forest import Forest, best_of_each, graph_of, label_nodes, spanning_edges
from .lengths import edge_lengths, settled, step_lengths

SPUR_MARGIN_MM = 2.0
STAIRCASE = 1.15  # how much longer a path through voxel centres is than the line that it follows
END_CAP_SLOPE = 0.4  # a vessel that widens faster than this, in mm of radius per mm, is still in its end cap
END_CAP_MM = 6.0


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
    reach = settled((forest.from_tips(depth, max) - depth[forest.upstream]) / STAIRCASE)
    starts_spur = (
        (forest.parent >= 0) & ~forest.favourites(reach) & (reach <= radius_mm[forest.upstream] + SPUR_MARGIN_MM)
    )
    return forest.heads(~forest.from_root(starts_spur, max))


def trim_tips(points: np.ndarray, edges: np.ndarray, radius_mm: np.ndarray) -> np.ndarray:
    """(N,): each node itself, or for a node in a vessel's end cap the node at which the cap ends.

    A line that runs on to the very surface would read as a narrowing there.
    """
    graph = graph_of(edges, len(points))
    neighbours = (graph + graph.T).tolil().rows
    stand_in = np.arange(len(points))
    for tip in np.flatnonzero(np.bincount(edges.ravel(), minlength=len(points)) == 1):
        path = [tip, neighbours[tip][0]]
        while len(neighbours[path[-1]]) == 2 and np.linalg.norm(points[path[-1]] - points[tip]) < END_CAP_MM:
            path.append(sum(neighbours[path[-1]]) - path[-2])
        if len(neighbours[path[-1]]) == 1:  # a short piece, half of which is the other tip's
            path = path[: len(path) // 2 + 1]
        cap = np.array(path[:-1])
        end = settled(radius_mm[cap] - END_CAP_SLOPE * np.linalg.norm(points[cap] - points[tip], axis=1)).argmax()
        stand_in[cap[:end]] = cap[end]
    return stand_in[stand_in]
