"""Where one mask joins places that another keeps apart."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..geometry.lengths import edge_lengths
from ..naming.anatomy import Anatomy
from ..topology.forest import graph_of
from ..tree.rooted import Tree
from ..volumes.voxels import keys_of
from .values import FalseJoin

DETOUR_MM = 25.0
"""Two places are apart if the shortest way between them is this much longer in the other mask."""
SAME_PLACE_MM = 6.0


@dataclass(frozen=True)
class Shortcut:
    edge: list[int]
    """Two neighbouring nodes."""
    followed: list[int]
    """The two nodes of the other mask that they follow."""


def find_false_joins(prediction: Anatomy, reference: Anatomy) -> tuple[FalseJoin, ...]:
    vessels = prediction.tree.vessels
    joins = []
    for shortcut in shortcuts(prediction.tree, np.concatenate([vessels.edges, vessels.cut_edges]), reference.tree):
        one, other = sorted(shortcut.followed, key=lambda node: reference.names[node])
        territories = reference.artery(one), reference.artery(other)
        joins.append(FalseJoin(position_ras_mm=prediction.tree.position(*shortcut.edge), territories=territories))
    return tuple(joins)


def shortcuts(tree: Tree, edges: np.ndarray, other: Tree) -> list[Shortcut]:
    """Label each node with the node of `other` that it follows, and find those of `edges` where the label jumps."""
    own, theirs = tree.vessels, other.vessels
    voxel = theirs.shape.mask.voxels.find(keys_of(np.rint(own.points_mm / own.shape.mask.grid.spacing_mm)))
    inside = np.flatnonzero(voxel >= 0)
    followed = np.full(len(own), -1)
    followed[inside] = theirs.wall.nodes_of(voxel[inside])
    anchors = inside[other.perfused[followed[inside]]]
    if not anchors.size:
        return []
    lengths = edge_lengths(own.points_mm, edges)
    graph = graph_of(edges, len(own), lengths)
    to_anchor_mm, _, anchor = dijkstra(graph, False, anchors, return_predecessors=True, min_only=True)
    labelled = (anchor[edges] >= 0).all(axis=1)
    edges, ends = edges[labelled], followed[anchor[edges[labelled]]]
    limits_mm = DETOUR_MM + to_anchor_mm[edges].sum(axis=1) + lengths[labelled]

    # Nearly all edges follow one vessel from a node to one close below it, and need no search.
    vessel = other.forest.heads(other.forest.child_count[other.forest.upstream] > 1)
    doubtful = (np.ptp(vessel[ends], axis=1) != 0) | (np.ptp(other.depth_mm[ends], axis=1) > limits_mm)
    ways = np.vstack([theirs.edges, theirs.cut_edges, *((each.source, each.target) for each in other.links)])
    their_graph = graph_of(ways, len(theirs), edge_lengths(theirs.points_mm, ways))
    their_graph = their_graph + their_graph.T
    found: list[Shortcut] = []
    for edge, pair, limit_mm in zip(edges[doubtful], ends[doubtful], limits_mm[doubtful], strict=True):
        known_mm = np.linalg.norm(own.points_mm[[each.edge[0] for each in found]] - own.points_mm[edge[0]], axis=1)
        if (known_mm > SAME_PLACE_MM).all() and np.isinf(dijkstra(their_graph, True, pair[0], limit=limit_mm)[pair[1]]):
            found.append(Shortcut(edge.tolist(), pair.tolist()))
    return found
