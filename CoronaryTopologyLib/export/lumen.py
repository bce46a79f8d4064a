"""The voxels that blood reaches, joined face to face: a surface would pinch off a throat whose voxels only touch."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ..topology.components import fill_cavities, label_pieces
from ..volumes.grid import Grid
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet, keys_of
from .ends import Inlet
from .flow_tree import FlowTree

SLEEVE_MM = 0.5  # beyond a vessel's radius
LEAST_AORTA_MM3 = 30.0


def lumen_of(mask: Mask, tree: FlowTree) -> VoxelSet:
    voxels, grid = _without_aorta(fill_cavities(mask.voxels), mask.grid, tree), mask.grid
    off_mm, nearest = KDTree(grid.to_ras(voxels.indices), balanced_tree=False).query(tree.points_mm)
    pieces = label_pieces(voxels)
    voxels_of_tree = [voxels[np.isin(pieces, pieces[nearest])]]
    for child in np.flatnonzero(tree.parent >= 0):
        ends = [tree.parent[child], child]
        start, end = voxels.indices[nearest[ends]]
        # The flow model may cross a gap, or go beside the mask to feed two arteries from one ostium.
        if pieces[nearest[ends[0]]] != pieces[nearest[child]] or off_mm[ends].max() > 2 * grid.spacing_mm.max():
            voxels_of_tree.append(_bridge(start, end, tree.radius_mm[ends].min() / grid.spacing_mm))
        voxels_of_tree.append(VoxelSet.of(_staircase(start, end, voxels)))
    return fill_cavities(VoxelSet.of_keys(np.concatenate([each.keys for each in voxels_of_tree])))


def with_inlets(lumen: VoxelSet, grid: Grid, inlets: Sequence[Inlet]) -> VoxelSet:
    for each in inlets:
        start, end = np.rint(grid.to_index([each.start_mm, each.end_mm + each.outward])).astype(int)
        lumen |= _bridge(start, end, each.radius_mm / grid.spacing_mm)
    return fill_cavities(lumen)


def _without_aorta(voxels: VoxelSet, grid: Grid, tree: FlowTree) -> VoxelSet:
    """Less what an ostium opens from. No plane would part it from an artery that runs along it."""
    points_mm = grid.to_ras(voxels.indices)
    distance_mm, node = KDTree(tree.points_mm).query(points_mm)
    outside = np.flatnonzero(distance_mm > tree.radius_mm[node] + SLEEVE_MM)
    if not len(outside):
        return voxels
    pieces = label_pieces(voxels[outside])
    at_ostium = (tree.parent[node] < 0) & (distance_mm < 2 * tree.radius_mm[node] + 2 * SLEEVE_MM)
    is_large = np.bincount(pieces)[pieces] * grid.voxel_mm3 > LEAST_AORTA_MM3
    kept = np.ones(len(voxels), bool)
    kept[outside[is_large & np.isin(pieces, pieces[at_ostium[outside]])]] = False
    return voxels[kept]


def _bridge(start: np.ndarray, end: np.ndarray, radii: np.ndarray) -> VoxelSet:
    """A tube between two voxels."""
    reach = np.ceil(radii).astype(int)
    offsets = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    ball = offsets[np.linalg.norm(offsets / radii, axis=1) <= 1]
    centres = np.rint(np.linspace(start, end, np.abs(end - start).max() + 1)).astype(int)
    return VoxelSet.of((centres[:, None] + ball).reshape(-1, 3))


def _staircase(start: np.ndarray, end: np.ndarray, voxels: VoxelSet) -> list[np.ndarray]:
    """A path of face neighbours, through `voxels` wherever it can be."""
    path = [start]
    while (left := end - path[-1]).any():
        axes = np.argsort(-np.abs(left), kind="stable")[: np.count_nonzero(left)]
        steps = path[-1] + np.diag(np.sign(left))[axes]
        path.append(steps[voxels.contains(keys_of(steps)).argmax()])
    return path
