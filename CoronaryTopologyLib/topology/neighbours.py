"""The 3×3×3 neighbourhood."""

from itertools import product

import numpy as np

from ..volumes.voxels import STRIDES, VoxelSet

OFFSETS = np.array(list(product((-1, 0, 1), repeat=3)))
"""(27, 3), in raster order: the first 13 come before the centre and the last 13 after it."""
CENTRE = 13


def neighbour_table(voxels: VoxelSet) -> np.ndarray:
    """(N, 27): the position of the voxel at each of OFFSETS, or -1. A voxel is not its own neighbour."""
    keys, own = voxels.keys, np.arange(len(voxels), dtype=np.int32)
    padded = np.append(keys, -1)
    table = np.full((27, len(keys) + 1), -1, np.int32)  # the last column takes the writes to "no neighbour"
    for direction in range(CENTRE):
        wanted = keys + OFFSETS[direction] @ STRIDES
        if direction % 3 == 0:  # three voxels of one row have consecutive keys, so one search finds them all
            at = np.searchsorted(keys, wanted)
        found = padded.take(at) == wanted
        table[direction, :-1] = neighbours = np.where(found, at, -1)
        table[26 - direction][neighbours] = own
        at += found
    return np.ascontiguousarray(table[:, :-1].T)


def links(table: np.ndarray) -> np.ndarray:
    """(E, 2): each pair of neighbours once."""
    first, column = np.nonzero(table[:, :CENTRE] >= 0)
    return np.column_stack([first, table[first, column]])
