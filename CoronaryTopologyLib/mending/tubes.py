"""Drawing a lumen of any length, on the voxels near it alone."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import arc_mm
from ..volumes.grid import Grid
from ..volumes.voxels import STRIDES, VoxelSet, keys_of

FINE_MM = 0.1
AREA_SIGMA_MM, AREA_STEPS, AREA_DAMPING = 0.6, 8, 0.1


def tube(grid: Grid, points_ras_mm: np.ndarray, radii_mm: np.ndarray) -> VoxelSet:
    """With flat ends. A lumen that is thinner than a voxel keeps a thread."""
    along_mm = arc_mm(points_ras_mm)
    fine_mm = np.linspace(0, along_mm[-1], int(along_mm[-1] / FINE_MM) + 2)
    *axes, radii_mm = (np.interp(fine_mm, along_mm, each) for each in (*points_ras_mm.T, radii_mm))
    line = np.transpose(axes)
    near = around(grid, line[::10], radii_mm.max() + 1)
    distance_mm, nearest = KDTree(line).query(grid.to_ras(near.indices), distance_upper_bound=radii_mm.max() + 0.3)
    beside = (nearest > 0) & (nearest < len(line) - 1)
    near, distance_mm, nearest = near[beside], distance_mm[beside], nearest[beside]
    radii_mm = true_to_area(radii_mm, nearest, distance_mm, grid.voxel_mm3)
    drawn = near[distance_mm <= radii_mm[nearest]] | VoxelSet.of(np.rint(grid.to_index(line)))
    return drawn[grid.holds(drawn.indices)]


def around(grid: Grid, points_ras_mm: np.ndarray, reach_mm: float) -> VoxelSet:
    """At least the voxels within reach of the points."""
    reach_mm += np.linalg.norm(grid.spacing_mm) / 2
    half = np.ceil(reach_mm / grid.spacing_mm).astype(int)
    steps = np.indices(2 * half + 1).reshape(3, -1).T - half
    ball = steps[np.linalg.norm(steps * grid.spacing_mm, axis=1) <= reach_mm]
    return VoxelSet.of_keys(keys_of(np.rint(grid.to_index(points_ras_mm)))[:, None] + ball @ STRIDES)


def true_to_area(radii_mm: np.ndarray, nearest: np.ndarray, distance_mm: np.ndarray, voxel_mm3: float) -> np.ndarray:
    """The radii that take in as many voxels as the lumen has room for. Rounding costs a throat several points."""
    drawn_mm, sigma = radii_mm, AREA_SIGMA_MM / FINE_MM
    wanted_mm2 = ndimage.gaussian_filter1d(np.pi * radii_mm**2, sigma)
    for _ in range(AREA_STEPS):
        counts = np.bincount(nearest, distance_mm <= drawn_mm[nearest], len(radii_mm))
        area_mm2 = ndimage.gaussian_filter1d(counts * voxel_mm3 / FINE_MM, sigma)
        drawn_mm = drawn_mm * (wanted_mm2 / area_mm2.clip(min=1e-6)).clip(0.8, 1.25) ** AREA_DAMPING
    return drawn_mm
