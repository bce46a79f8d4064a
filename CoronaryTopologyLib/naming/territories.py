"""Each myocardial voxel goes to its nearest vessel voxel."""

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lengths import settled
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet, keys_of
from .anatomy import Anatomy

MYOCARDIUM_G_PER_ML = 1.05
TIE_BREAK_MM = np.array([0.0071, 0.0113, 0.0173])  # so that a header's rounding does not pick between equals
BLOCK_MM = 1.1  # finer voxels are assigned in blocks of this size, which is some ten times faster


def mass_g(myocardium: Mask) -> float:
    return len(myocardium.voxels) * myocardium.grid.voxel_mm3 / 1000 * MYOCARDIUM_G_PER_ML


def feeding_nodes(myocardium: Mask, anatomy: Anatomy) -> np.ndarray | None:
    """For each myocardial voxel, the node of its nearest named vessel voxel. None if no vessel has a name."""
    vessels = anatomy.tree.vessels
    shape = vessels.shape
    border = shape.mask.voxels.border
    node = vessels.wall.node_of_border
    named = anatomy.names[node] >= 0
    if not named.any():
        return None
    side = np.maximum(1, BLOCK_MM // settled(myocardium.grid.spacing_mm)).astype(int)
    corner = myocardium.voxels.indices.min(axis=0)
    keys = keys_of((myocardium.voxels.indices - corner) // side)
    blocks = VoxelSet.of_keys(keys)
    centres_mm = vessels.from_ras(myocardium.grid.to_ras(corner + blocks.indices * side + (side - 1) / 2))
    nearest = KDTree(shape.in_mm(border)[named], leafsize=32).query(centres_mm + TIE_BREAK_MM)[1]
    return node[named][nearest][blocks.find(keys)]
