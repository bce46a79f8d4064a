"""A right mask, made wrong in the ways that real masks are."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from CoronaryTopologyLib.volumes.voxels import FACE_STEPS, VoxelSet


def thicker(mask):
    grown = VoxelSet.of_keys((mask.voxels.keys[:, None] + np.append(FACE_STEPS, 0)).ravel())
    return replace(mask, voxels=grown[mask.grid.holds(grown.indices)])


def thinner(mask):
    return replace(mask, voxels=mask.voxels - mask.voxels.border)


def smoothed(mask, sigma_mm=0.7, level=0.3):
    """As a coarse network leaves it: short throats and the crotches of forks are filled in."""
    steps = np.indices((7, 7, 7)).reshape(3, -1).T - 3
    impulse = ndimage.gaussian_filter(np.pad([[[1.0]]], 3), sigma_mm / mask.grid.spacing_mm, mode="constant").ravel()
    steps, weights = steps[impulse > 1e-3], impulse[impulse > 1e-3]
    near = mask.voxels.dilated(2)
    near = near[mask.grid.holds(near.indices)]
    corner = near.indices.min(axis=0) - 3
    box, local = np.zeros(near.indices.max(axis=0) - corner + 4, bool), near.indices - corner
    box[tuple((mask.voxels.indices - corner).T)] = True
    share = sum(weight * box[tuple((local + step).T)] for step, weight in zip(steps, weights, strict=True))
    return replace(mask, voxels=near[share >= level * weights.sum()])


def cut_short(mask, centreline, artery, at_mm):
    """With nothing beyond that distance along an artery of a result's centreline; and the place where it now ends."""
    path, points = centreline.main_paths[artery], np.array(centreline.points_ras_mm)
    end = path[np.searchsorted(np.linalg.norm(np.diff(points[path], axis=0), axis=1).cumsum(), at_mm)]
    lost = np.arange(len(points)) == end
    for node, parent in enumerate(centreline.parent):
        lost[node] |= parent >= 0 and lost[parent]
    nearest = KDTree(points).query(mask.grid.to_ras(mask.voxels.indices))[1]
    return replace(mask, voxels=mask.voxels[~lost[nearest]]), points[end]
