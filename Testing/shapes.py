"""Tubes whose answers can be worked out by hand."""

from itertools import pairwise

import numpy as np

from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet

SPACING = (0.35, 0.35, 0.5)


def grid_of(spacing=SPACING, side_mm=200):
    """An LAS grid centred near the RAS origin."""
    shape = tuple(int(side_mm / step) for step in spacing)
    affine = np.diag([-spacing[0], spacing[1], spacing[2], 1.0])
    affine[:3, 3] = np.array([1, -1, -1]) * side_mm / 2 + 0.013
    return Grid(shape, affine)


GRID = grid_of()


def tube(points, radius, grid=GRID):
    """The voxels within `radius` of a line through RAS points. The radius is one number, or one for each point."""
    points = np.asarray(points, float)
    radii = np.broadcast_to(radius, len(points))
    inside = []
    for (start, end), (first, last) in zip(pairwise(points), pairwise(radii), strict=True):
        ends, margin = grid.to_index([start, end]), max(first, last) / grid.spacing_mm + 1
        low, high = np.floor(ends.min(axis=0) - margin).astype(int), np.ceil(ends.max(axis=0) + margin).astype(int)
        indices = np.indices(high - low).reshape(3, -1).T + low
        offsets = grid.to_ras(indices) - start
        along = (offsets @ (end - start) / np.sum((end - start) ** 2)).clip(0, 1)
        distance = np.linalg.norm(offsets - along[:, None] * (end - start), axis=1)
        inside.append(indices[distance <= first + along * (last - first)])
    return VoxelSet.of(np.concatenate(inside))


def ball(centre, radius, grid=GRID):
    return tube([centre, np.add(centre, 1e-6)], radius, grid)


def line(*corners, step_mm=4):
    """Points along straight legs; short legs keep `tube` quick."""
    legs = [
        np.linspace(start, end, int(np.linalg.norm(np.subtract(end, start)) / step_mm) + 1, endpoint=False)
        for start, end in pairwise(corners)
    ]
    return np.concatenate([*legs, [corners[-1]]])


def mask(voxels, grid=GRID, name="tubes"):
    return Mask(grid, voxels, name)
