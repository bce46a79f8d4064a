"""Seeded cuts of a tree, sited and measured with scipy and scikit-image alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from CoronaryTopologyLib.volumes.mask import Mask

FULL = np.ones((3, 3, 3))


@dataclass(frozen=True)
class Cut:
    mask: Mask
    site_ras_mm: np.ndarray
    detached_mm: float


def erase_ball(mask, centre_ras_mm, radius_mm):
    distance = np.linalg.norm(mask.grid.to_ras(mask.voxels.indices) - centre_ras_mm, axis=1)
    return replace(mask, voxels=mask.voxels[distance > radius_mm])


def seeded_cuts(mask, ostia_ras_mm, seed):
    """Endless cuts, each a ball 0.5 to 1.5 mm wider than the vessel, that detach 10 mm or more from the ostia."""
    random, spacing = np.random.default_rng(seed), mask.grid.spacing_mm
    corner = mask.voxels.indices.min(axis=0) - 1
    local = mask.voxels.indices - corner
    box = np.zeros(local.max(axis=0) + 2, bool)
    box[tuple(local.T)] = True
    skeleton = np.argwhere(skeletonize(box))
    points = mask.grid.to_ras(skeleton + corner)
    outside = (mask.voxels.dilated(1) - mask.voxels).indices - corner
    ostia = [np.linalg.norm(points - ostium, axis=1).argmin() for ostium in ostia_ras_mm]
    while True:
        site = random.integers(len(skeleton))
        radius_mm = np.linalg.norm((outside - skeleton[site]) * spacing, axis=1).min() + random.uniform(0.5, 1.5)
        cut = erase_ball(mask, points[site], radius_mm)
        box[tuple(local.T)] = cut.voxels.contains(mask.voxels.keys)
        pieces = ndimage.label(box, FULL)[0][tuple(skeleton.T)]
        # A skeleton voxel stands for at least the finest spacing's length of vessel.
        detached_mm = np.count_nonzero(~np.isin(pieces, [0, *pieces[ostia]])) * spacing.min()
        if detached_mm >= 10 and pieces[ostia].all():
            yield Cut(cut, points[site], detached_mm)


def distance_to(findings, site_ras_mm):
    return min((np.linalg.norm(np.subtract(each.position_ras_mm, site_ras_mm)) for each in findings), default=np.inf)
