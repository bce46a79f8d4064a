"""The voxels in and around the vessels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..volumes.grid import Grid
from ..volumes.voxels import STRIDES, VoxelSet, keys_of
from .vessels import STEP_MM, Vessel


@dataclass(frozen=True, eq=False)
class Lumen:
    """N voxels: the depth below the nearest vessel wall (negative outside), and that vessel's number and radius."""

    voxels: VoxelSet
    depth_mm: np.ndarray
    vessel: np.ndarray
    radius_mm: np.ndarray


def rasterise(vessels: Sequence[Vessel], grid: Grid, margin_mm: float, threads: Sequence[np.ndarray] = ()) -> Lumen:
    """Every voxel within `margin_mm` of a vessel, and some more.

    A vessel thinner than a voxel keeps a thread of lumen: everywhere, or at the samples that `threads` marks in each.
    """
    keys, depths, numbers, radii = [], [], [], []
    for number, vessel in enumerate(vessels):
        if not len(vessel.radii_mm):
            continue
        near = _surroundings(vessel, grid, margin_mm)
        distance_mm, nearest = KDTree(vessel.points_ras_mm).query(grid.to_ras(near.indices))
        depth_mm = vessel.radii_mm[nearest] - distance_mm
        threaded = vessel.points_ras_mm[threads[number]] if threads else vessel.points_ras_mm
        thread = near.find(keys_of(np.rint(grid.to_index(threaded))))
        depth_mm[thread] = np.maximum(depth_mm[thread], 0)
        keys.append(near.keys)
        radii.append(vessel.radii_mm[nearest])
        depths.append(depth_mm)
        numbers.append(np.full(len(near), number, np.uint8))
    deepest_first = np.argsort(-np.concatenate(depths), kind="stable")
    unique, first = np.unique(np.concatenate(keys)[deepest_first], return_index=True)
    return Lumen(VoxelSet(unique), *(np.concatenate(each)[deepest_first[first]] for each in (depths, numbers, radii)))


def _surroundings(vessel: Vessel, grid: Grid, margin_mm: float) -> VoxelSet:
    """Balls round the centreline at every mm, large enough to cover what lies between them."""
    reach_mm = vessel.radii_mm.max() + margin_mm + 0.3 + np.linalg.norm(grid.spacing_mm) / 2
    half = np.ceil(reach_mm / grid.spacing_mm).astype(int)
    steps = np.indices(2 * half + 1).reshape(3, -1).T - half
    ball = steps[np.linalg.norm(steps * grid.spacing_mm, axis=1) <= reach_mm]
    centres = vessel.points_ras_mm[np.r_[0 : len(vessel.radii_mm) : round(1 / STEP_MM), -1]]
    return VoxelSet.of_keys(keys_of(np.rint(grid.to_index(centres)))[:, None] + ball @ STRIDES)
