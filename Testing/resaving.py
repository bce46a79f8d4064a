"""The same mask as another pipeline would have left it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet, keys_of


def resampled(mask, spacing_mm):
    """To cubic voxels, by linear interpolation."""
    scale = spacing_mm / mask.grid.spacing_mm
    grid = Grid(tuple(np.ceil(mask.grid.shape / scale).astype(int).tolist()), mask.grid.affine * [*scale, 1])
    corner = mask.voxels.indices.min(axis=0) - 2
    box = np.zeros(mask.voxels.indices.max(axis=0) - corner + 3, np.uint8)
    box[tuple((mask.voxels.indices - corner).T)] = 1
    near = VoxelSet.of(np.rint(mask.voxels.indices / scale)).dilated(3).indices
    inside = ndimage.map_coordinates(box, (near * scale - corner).T, np.float32, order=1) >= 0.5
    return Mask(grid, VoxelSet.of(near[inside]), mask.name)


def roughened(mask, seed, share=0.1):
    """With this share of the surface voxels taken off, and of those just outside added."""
    random, voxels = np.random.default_rng(seed), mask.voxels
    inner, outer = voxels.border, voxels.dilated(1) - voxels
    taken, added = (each[random.random(len(each)) < share] for each in (inner, outer))
    return replace(mask, voxels=(voxels - taken) | added)


def repeated(mask, spacing_mm):
    """To finer voxels by the nearest neighbour, as a network that predicts on a coarse grid saves its mask."""
    scale = np.divide(spacing_mm, mask.grid.spacing_mm)
    grid = Grid(tuple(np.ceil(mask.grid.shape / scale).astype(int).tolist()), mask.grid.affine * [*scale, 1])
    reach = np.ceil(0.5 / scale + 0.5).astype(int)
    steps = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    near = VoxelSet.of((np.rint(mask.voxels.indices / scale)[:, None] + steps).reshape(-1, 3))
    return Mask(grid, near[mask.voxels.contains(keys_of(np.floor(near.indices * scale + 0.501)))], mask.name)


def halved(mask):
    """With every other row and column."""
    scale, indices = np.array([2, 2, 1]), mask.voxels.indices
    grid = Grid(tuple(np.ceil(mask.grid.shape / scale).astype(int).tolist()), mask.grid.affine * [*scale, 1])
    return Mask(grid, VoxelSet.of(indices[(indices % scale == 0).all(axis=1)] // scale), mask.name)
