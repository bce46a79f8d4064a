"""How fine a mask really is, which its file's voxel size may overstate."""

import numpy as np

from ..volumes.mask import Mask

MOST_REPEATS = 4
"""More equal slices than this are a vessel that runs along the axis, or the space between two trees."""


def resolution_mm(mask: Mask) -> float:
    """The side of a cube as large as the voxels that the mask was drawn in, before any were repeated."""
    voxels, volume_mm3 = mask.voxels, mask.grid.voxel_mm3
    for axis, slices in enumerate(voxels.indices.T):
        changes = np.append(slices.compress(voxels.exposed[axis]), slices.compress(voxels.exposed[3 + axis]) + 1)
        apart = np.diff(np.flatnonzero(np.bincount(changes - changes.min(initial=0))))
        if (repeats := apart[apart <= MOST_REPEATS]).size:
            volume_mm3 *= repeats.mean()
    return float(np.cbrt(volume_mm3))
