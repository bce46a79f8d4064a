"""Where a prediction joins vessels that the reference keeps apart."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..topology.forest import graph_of
from ..volumes.voxels import keys_of
from .findings import FalseJoin
from .heart import Anatomy
from .lengths import edge_lengths
from .links import edges_with

APART_MM = 25.0
"""Two places are apart if the shortest way between them through the reference is this much longer."""
SAME_JOIN_MM = 6.0


def find_false_joins(prediction: Anatomy, reference: Anatomy) -> tuple[FalseJoin, ...]:
    """Label the predicted centreline with the reference node that it follows, and find where the label jumps."""
    predicted, wanted = prediction.tree.vessels, reference.tree.vessels
    indices = np.rint(predicted.points_mm / predicted.shape.mask.grid.spacing_mm)
    voxel = wanted.shape.mask.voxels.find(keys_of(indices))
    followed = np.where(voxel >= 0, wanted.node_of_voxel[voxel], -1)
    anchors = np.flatnonzero((followed >= 0) & reference.tree.attached[followed])
    if not anchors.size:
        return ()
    edges = np.concatenate([predicted.edges, predicted.cut_edges])
    lengths = edge_lengths(predicted.points_mm, edges)
    graph = graph_of(edges, len(predicted), lengths)
    to_anchor_mm, _, anchor = dijkstra(graph, False, anchors, return_predecessors=True, min_only=True)
    labelled = (anchor[edges] >= 0).all(axis=1)
    edges, lengths = edges[labelled], lengths[labelled]
    ends = followed[anchor[edges]]
    limits_mm = APART_MM + to_anchor_mm[edges].sum(axis=1) + lengths

    # Nearly all edges follow one reference vessel from a node to one close below it.
    tree = reference.tree
    vessel = tree.forest.heads(tree.forest.child_count[tree.forest.upstream] > 1)
    doubtful = (np.ptp(vessel[ends], axis=1) != 0) | (np.ptp(tree.depth_mm[ends], axis=1) > limits_mm)
    ways = np.concatenate([edges_with(wanted, list(tree.links)), wanted.cut_edges])
    reference_graph = graph_of(ways, len(wanted), edge_lengths(wanted.points_mm, ways))
    joins: list[FalseJoin] = []
    for edge, (first, second), limit_mm in zip(edges[doubtful], ends[doubtful], limits_mm[doubtful], strict=True):
        position = prediction.tree.position(*edge)
        known = any(np.linalg.norm(np.subtract(position, join.position_ras_mm)) < SAME_JOIN_MM for join in joins)
        if not known and np.isinf(dijkstra(reference_graph, False, first, limit=limit_mm)[second]):
            one, other = sorted((first, second), key=lambda node: reference.names[node])
            joins.append(
                FalseJoin(position_ras_mm=position, territories=(reference.artery(one), reference.artery(other)))
            )
    return tuple(joins)
