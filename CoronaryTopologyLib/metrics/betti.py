"""Loops of a 26-connected mask with a 6-connected background, counted on runs of voxels along the last axis."""

from weakref import WeakKeyDictionary

import numpy as np

from ..topology.components import PLANE, ROW, runs_of
from ..topology.forest import label_nodes
from ..topology.shape import Shape
from ..volumes.voxels import STRIDES, VoxelSet

_counted: WeakKeyDictionary[Shape, int] = WeakKeyDictionary()  # one reference meets many predictions


def betti1(shape: Shape) -> int:
    """Pieces + cavities − the Euler number."""
    if shape not in _counted:
        voxels = shape.mask.voxels
        _counted[shape] = len(shape.piece_sizes) + _cavities(shape) - euler_number(voxels) if len(voxels) else 0
    return _counted[shape]


def euler_number(voxels: VoxelSet) -> int:
    """Of the union of closed cubes: the stretches over each face, less those over each edge, plus those over each
    corner of the grid across the runs."""
    firsts, lasts = runs_of(voxels)

    def stretches(*steps: int) -> int:
        starts, ends = (np.sort(np.add.outer(steps, keys), axis=None, kind="stable") for keys in (firsts, lasts))
        return 1 + int(np.count_nonzero(starts[1:] > ends[:-1] + 1))

    return len(firsts) - stretches(0, ROW) - stretches(0, PLANE) + stretches(0, ROW, PLANE, ROW + PLANE)


def _cavities(shape: Shape) -> int:
    voxels, filled = shape.mask.voxels, shape.filled
    if len(filled) == len(voxels):
        return 0
    hollow = filled - voxels
    neighbours = hollow.find(hollow.keys[:, None] + STRIDES)
    voxel, axis = np.nonzero(neighbours >= 0)
    return int(label_nodes(np.column_stack([voxel, neighbours[voxel, axis]]), len(hollow)).max()) + 1
