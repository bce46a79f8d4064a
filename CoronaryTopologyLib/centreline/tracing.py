"""From a mask to its centrelines: take off what is plainly aorta, and trace the rest."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lengths import step_lengths
from ..topology.components import label_pieces
from ..topology.forest import Forest
from ..topology.shape import Shape
from ..volumes.voxels import VoxelSet, keys_of
from .graph import Vessels, trace_vessels

BALL_MM = 4.5  # the radius of a ball that fits in the aorta, and in no coronary label however thick
WALL_MM = 1.2  # how much more is taken, for the corners that the ball cannot reach
RING_MM, OUT_OF_ROUND = (9.0, 25.0), 0.15  # the radius of a ring of the aorta's wall; and its scatter, as a share
CRUMB_MM = 8.0  # a piece that stays this near to what was taken off is part of it


def trace(shape: Shape) -> Vessels:
    """It depends on no setting, so one tracing serves every anatomy."""
    aorta = shape.mask.voxels[_wide_parts(shape)]
    vessels = _traced_without(shape, aorta)
    ring = vessels.shape.mask.voxels[_ring(vessels)]  # only its centreline shows it
    return _traced_without(shape, aorta | ring) if len(ring) else vessels


def _traced_without(shape: Shape, aorta: VoxelSet) -> Vessels:
    rest = shape.mask.voxels - aorta
    if not len(aorta) or not len(rest):
        return trace_vessels(shape)
    pieces = label_pieces(rest)
    from_aorta_mm = KDTree(shape.in_mm(aorta.border)).query(shape.in_mm(rest), distance_upper_bound=CRUMB_MM)[0]
    kept = np.isin(pieces, pieces[np.isinf(from_aorta_mm)])
    if not kept.any():
        return trace_vessels(shape)
    return replace(trace_vessels(Shape(replace(shape.mask, voxels=rest[kept]))), aorta=aorta | rest[~kept])


def _ring(vessels: Vessels) -> np.ndarray:
    """Marks the voxels of a loop as round and as wide as the aorta, which no coronary makes."""
    ends, points = vessels.cut_edges, vessels.points_mm
    if len(ends) and not vessels.is_noise:
        forest = Forest.grown(vessels.edges, len(vessels))
        depth_mm = forest.from_root(step_lengths(points, forest))
        round_mm = (depth_mm[ends].sum(axis=1) - 2 * depth_mm[forest.common_ancestors(ends)]) / (2 * np.pi)
        for one, other in ends[(round_mm > RING_MM[0]) & (round_mm < RING_MM[1])]:
            loop = points[forest.path_between(one, other)]
            centre = loop.mean(axis=0)
            radii_mm, axis = np.linalg.norm(loop - centre, axis=1), np.linalg.svd(loop - centre, False)[2][2]
            if radii_mm.std() < OUT_OF_ROUND * radii_mm.mean() and radii_mm.mean() > RING_MM[0]:
                from_loop_mm = KDTree(loop).query(points)[0]
                beside_mm = np.linalg.norm(np.cross(points - centre, axis), axis=1) - radii_mm.mean()
                return ((from_loop_mm <= WALL_MM) | ((beside_mm < WALL_MM) & (from_loop_mm < CRUMB_MM)))[
                    vessels.node_of_voxel
                ]
    return np.zeros(len(vessels.shape.mask.voxels), bool)


def _wide_parts(shape: Shape) -> np.ndarray:
    """Marks the voxels of the aorta or of a chamber."""
    voxels, spacing_mm = shape.mask.voxels, shape.mask.grid.spacing_mm
    lattice = voxels.indices
    for axis, step in enumerate(np.maximum(1, np.rint(1 / spacing_mm)).astype(int).tolist()):  # one centre a mm
        lattice = lattice[lattice[:, axis] % step == 0]
    for reach in np.diag((BALL_MM / spacing_mm).astype(int)):  # far cheaper than the distance, and leaves few
        lattice = lattice[voxels.contains(keys_of(lattice + reach)) & voxels.contains(keys_of(lattice - reach))]
    deep = lattice * spacing_mm
    deep = deep[np.isinf(shape.border_tree.query(deep, distance_upper_bound=BALL_MM)[0])] if len(deep) else deep
    if not len(deep):
        return np.zeros(len(voxels), bool)
    return np.isfinite(KDTree(deep).query(shape.in_mm(voxels), distance_upper_bound=BALL_MM + WALL_MM)[0])
