"""What people do instead of repairing a mask. Each takes a mask and returns its new voxels."""

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.topology.components import label_pieces
from CoronaryTopologyLib.volumes.voxels import STRIDES, VoxelSet
from Testing.shapes import tube

CLOSING_MM, REACH_MM = 2.0, 20.0


def closing(mask):
    """With a ball."""
    half = np.ceil(CLOSING_MM / mask.grid.spacing_mm).astype(int)
    steps = np.indices(2 * half + 1).reshape(3, -1).T - half
    ball = steps[np.linalg.norm(steps * mask.grid.spacing_mm, axis=1) <= CLOSING_MM] @ STRIDES
    grown = mask.voxels | VoxelSet.of_keys(mask.voxels.border.keys[:, None] + ball)
    outside = (grown.dilated(1) - grown).indices * mask.grid.spacing_mm
    depth_mm = KDTree(outside).query(grown.indices * mask.grid.spacing_mm, distance_upper_bound=CLOSING_MM + 1e-6)[0]
    return mask.voxels | grown[np.isinf(depth_mm)]


def nearest_tip(mask):
    """Straight tubes between the tips of different pieces, nearest first, that make no loop."""
    vessels, voxels = TracedMask(mask).vessels, mask.voxels
    tips, group = np.flatnonzero(vessels.degree <= 1), vessels.piece.copy()
    pairs = tips[KDTree(vessels.points_mm[tips]).query_pairs(REACH_MM, output_type="ndarray")]
    for ends in pairs[np.argsort(np.linalg.norm(np.diff(vessels.points_mm[pairs], axis=1)[:, 0], axis=1))]:
        if group[ends[0]] != group[ends[1]]:
            group[group == group[ends[1]]] = group[ends[0]]
            voxels |= tube(vessels.points_ras_mm[ends], max(vessels.radius_mm[ends].min(), 0.5), mask.grid)
    return voxels


def two_largest(mask):
    pieces = label_pieces(mask.voxels)
    return mask.voxels[np.isin(pieces, np.argsort(np.bincount(pieces))[-2:])]


BASELINES = {"closing, 2 mm": closing, "nearest tip": nearest_tip, "two largest": two_largest}
