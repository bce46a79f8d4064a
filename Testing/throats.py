"""The stenosis that a varied phantom really has, from its vessels' exact shapes and not from its voxels.

A branch that rises in a lesion can hold the throat wider than was planted.
"""

from itertools import product

import numpy as np
from scipy import ndimage

PIXEL_MM, REACH_MM = 0.06, 6
SHIFTS, TILTS = range(-8, 9), (-0.7, -0.35, 0, 0.35, 0.7)  # in samples of the centreline; and slopes


def drawn_stenosis(heart):
    """Of its first lesion, by the least plane section of the lumen there; at most what was planted."""
    planted, number = heart.stenoses[0], [each.name for each in heart.vessels].index(heart.stenoses[0].artery)
    artery, throat = heart.vessels[number], heart.vessels[number].sample_at(planted.at)
    site, healthy_mm = artery.points_ras_mm[throat], heart.healthy_vessels[number].radii_mm[throat]
    near = {n: np.linalg.norm(each.points_ras_mm - site, axis=1) < REACH_MM for n, each in enumerate(heart.vessels)}
    tubes = [(each.points_ras_mm[near[n]], each.radii_mm[near[n]]) for n, each in enumerate(heart.vessels)]
    clear_mm = (np.linalg.norm(points - site, axis=1) - radii for points, radii in tubes[:number] + tubes[number + 1 :])
    if all((each > artery.radii_mm[throat]).all() for each in clear_mm):
        return planted.diameter_stenosis
    tubes = [each for each in tubes if len(each[0])]
    along, *across = np.linalg.svd([np.gradient(artery.points_ras_mm, axis=0)[throat]])[2]
    least_mm2 = min(
        section_mm2(tubes, artery.points_ras_mm[max(throat + shift, 0)], along + np.dot(tilts, across), healthy_mm + 1)
        for shift, *tilts in product(SHIFTS, TILTS, TILTS)
    )
    return min(planted.diameter_stenosis, float(1 - np.sqrt(least_mm2 / np.pi) / healthy_mm))


def section_mm2(tubes, centre, normal, reach_mm):
    """The part of a plane that lies in any of the (points, radii), and is connected with its centre."""
    half, axes = round(reach_mm / PIXEL_MM), np.linalg.svd([normal])[2][1:]
    pixels = PIXEL_MM * (np.moveaxis(np.indices((2 * half + 1,) * 2, np.float32), 0, -1) - half)
    inside = np.zeros(pixels.shape[:2], bool)
    for points, radii_mm in tubes:
        offsets = (points - centre).astype(np.float32)
        squared_mm2 = (offsets**2).sum(axis=1) - 2 * pixels @ (axes @ offsets.T).astype(np.float32)
        inside |= squared_mm2.min(axis=2) + (pixels**2).sum(axis=2) <= radii_mm[squared_mm2.argmin(axis=2)] ** 2
    parts = ndimage.label(inside)[0]
    return np.count_nonzero(inside & (parts == parts[half, half])) * PIXEL_MM**2
