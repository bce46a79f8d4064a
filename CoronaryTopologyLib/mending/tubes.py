"""Drawing a lumen of any length, on the voxels near it alone."""

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lines import arc_mm
from ..volumes.grid import Grid
from ..volumes.voxels import STRIDES, VoxelSet, keys_of

FINE_MM = 0.1


def tube(grid: Grid, points_ras_mm: np.ndarray, radii_mm: np.ndarray) -> VoxelSet:
    """With flat ends. A lumen that is thinner than a voxel keeps a thread."""
    along_mm = arc_mm(points_ras_mm)
    fine_mm = np.linspace(0, along_mm[-1], int(along_mm[-1] / FINE_MM) + 2)
    *axes, radii_mm = (np.interp(fine_mm, along_mm, each) for each in (*points_ras_mm.T, radii_mm))
    line = np.transpose(axes)
    near = around(grid, line[::10], radii_mm.max() + 1)
    distance_mm, nearest = KDTree(line).query(grid.to_ras(near.indices), distance_upper_bound=radii_mm.max() + 0.01)
    nearest[nearest == len(line)] = 0
    inside = (distance_mm <= radii_mm[nearest]) & (nearest > 0) & (nearest < len(line) - 1)
    drawn = near[inside] | VoxelSet.of(np.rint(grid.to_index(line)))
    return drawn[grid.holds(drawn.indices)]


def around(grid: Grid, points_ras_mm: np.ndarray, reach_mm: float) -> VoxelSet:
    """At least the voxels within reach of the points."""
    reach_mm += np.linalg.norm(grid.spacing_mm) / 2
    half = np.ceil(reach_mm / grid.spacing_mm).astype(int)
    steps = np.indices(2 * half + 1).reshape(3, -1).T - half
    ball = steps[np.linalg.norm(steps * grid.spacing_mm, axis=1) <= reach_mm]
    return VoxelSet.of_keys(keys_of(np.rint(grid.to_index(points_ras_mm)))[:, None] + ball @ STRIDES)
