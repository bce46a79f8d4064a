"""Each myocardial voxel goes to its nearest vessel voxel."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..volumes.mask import Mask
from .heart import Anatomy

MYOCARDIUM_G_PER_ML = 1.05


@dataclass(frozen=True, eq=False)
class TerritoryMap:
    mask: Mask
    """The myocardium."""
    labels: np.ndarray
    """For each of its voxels: label n is ARTERIES[n - 1]."""


def mass_g(myocardium: Mask) -> float:
    return len(myocardium.voxels) * myocardium.grid.voxel_mm3 / 1000 * MYOCARDIUM_G_PER_ML


def feeding_nodes(myocardium: Mask, anatomy: Anatomy) -> np.ndarray | None:
    """For each myocardial voxel, the node of its nearest named vessel voxel. None if no vessel has a name."""
    vessels = anatomy.tree.vessels
    shape = vessels.shape
    border = shape.mask.voxels.border
    node = vessels.node_of_voxel[shape.mask.voxels.find(border.keys)]
    named = anatomy.names[node] >= 0
    if not named.any():
        return None
    points_mm = vessels.from_ras(myocardium.grid.to_ras(myocardium.voxels.indices))
    return node[named][KDTree(shape.in_mm(border)[named], leafsize=32, balanced_tree=False).query(points_mm)[1]]
