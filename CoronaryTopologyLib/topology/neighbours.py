"""The 3×3×3 neighbourhood."""

from itertools import product

import numpy as np

from ..volumes.voxels import STRIDES, VoxelSet

OFFSETS = np.array(list(product((-1, 0, 1), repeat=3)))
"""(27, 3), in raster order: the first 13 come before the centre and the last 13 after it."""
CENTRE = 13


def neighbour_table(voxels: VoxelSet) -> np.ndarray:
    """(N, 27): the position of the voxel at each of OFFSETS, or -1. A voxel is not its own neighbour."""
    keys = voxels.keys
    padded = np.append(keys, -1)
    table = np.empty((27, len(keys)), np.int32)
    for row in range(0, 27, 3):
        wanted = keys + OFFSETS[row] @ STRIDES
        at = np.searchsorted(keys, wanted)
        for step in range(3):  # three voxels of one row have consecutive keys, so one search finds them all
            found = padded[at] == wanted + step
            table[row + step] = np.where(found, at, -1)
            at += found
    table[CENTRE] = -1
    return np.ascontiguousarray(table.T)


def links(table: np.ndarray) -> np.ndarray:
    """(E, 2): each pair of neighbours once."""
    first, column = np.nonzero(table[:, :CENTRE] >= 0)
    return np.column_stack([first, table[first, column]])
