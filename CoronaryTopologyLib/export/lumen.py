"""The voxels that blood reaches, joined face to face: a surface would pinch off a throat whose voxels only touch."""

import numpy as np
from scipy.spatial import KDTree

from ..topology.components import fill_cavities, label_pieces
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet, keys_of
from .flow_tree import FlowTree


def lumen_of(mask: Mask, tree: FlowTree) -> VoxelSet:
    voxels, grid = fill_cavities(mask.voxels), mask.grid
    nearest = KDTree(grid.to_ras(voxels.indices), balanced_tree=False).query(tree.points_mm)[1]
    pieces = label_pieces(voxels)
    voxels_of_tree = [voxels[np.isin(pieces, pieces[nearest])]]
    for child in np.flatnonzero(tree.parent >= 0):
        ends = [tree.parent[child], child]
        start, end = voxels.indices[nearest[ends]]
        if pieces[nearest[ends[0]]] != pieces[nearest[child]]:
            voxels_of_tree.append(_bridge(start, end, tree.radius_mm[ends].min() / grid.spacing_mm))
        voxels_of_tree.append(VoxelSet.of(_staircase(start, end, voxels)))
    return fill_cavities(VoxelSet.of_keys(np.concatenate([each.keys for each in voxels_of_tree])))


def _bridge(start: np.ndarray, end: np.ndarray, radii: np.ndarray) -> VoxelSet:
    """A tube across a gap that the flow model closed."""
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
