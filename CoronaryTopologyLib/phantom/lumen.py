"""The voxels in and around the vessels."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..settings import ARTERIES
from ..volumes.grid import Grid
from ..volumes.voxels import STRIDES, VoxelSet, keys_of
from .vessels import STEP_MM, Vessel


@dataclass(frozen=True, eq=False)
class Lumen:
    """N voxels, each with its depth below the nearest vessel wall (negative outside) and that artery's label."""

    voxels: VoxelSet
    depth_mm: np.ndarray
    labels: np.ndarray


def rasterise(vessels: list[Vessel], grid: Grid, margin_mm: float) -> Lumen:
    """Every voxel within `margin_mm` of a vessel, and some more."""
    keys, depths, labels = [], [], []
    for vessel in vessels:
        near = _surroundings(vessel, grid, margin_mm)
        distance_mm, nearest = KDTree(vessel.points_ras_mm).query(grid.to_ras(near.indices))
        depth_mm = vessel.radii_mm[nearest] - distance_mm
        # A stenosis tighter than a voxel keeps a thread of lumen, so that it narrows the tree and never cuts it.
        thread = near.find(keys_of(np.rint(grid.to_index(vessel.points_ras_mm))))
        depth_mm[thread] = np.maximum(depth_mm[thread], 0)
        keys.append(near.keys)
        depths.append(depth_mm)
        labels.append(np.full(len(near), ARTERIES.index(vessel.artery) + 1, np.uint8))
    deepest_first = np.argsort(-np.concatenate(depths), kind="stable")
    unique, first = np.unique(np.concatenate(keys)[deepest_first], return_index=True)
    return Lumen(VoxelSet(unique), *(np.concatenate(each)[deepest_first[first]] for each in (depths, labels)))


def _surroundings(vessel: Vessel, grid: Grid, margin_mm: float) -> VoxelSet:
    """Balls round the centreline at every mm, large enough to cover what lies between them."""
    reach_mm = vessel.radii_mm.max() + margin_mm + 0.3 + np.linalg.norm(grid.spacing_mm) / 2
    half = np.ceil(reach_mm / grid.spacing_mm).astype(int)
    steps = np.indices(2 * half + 1).reshape(3, -1).T - half
    ball = steps[np.linalg.norm(steps * grid.spacing_mm, axis=1) <= reach_mm]
    centres = vessel.points_ras_mm[np.r_[0 : len(vessel.radii_mm) : round(1 / STEP_MM), -1]]
    return VoxelSet.of_keys(keys_of(np.rint(grid.to_index(centres)))[:, None] + ball @ STRIDES)
