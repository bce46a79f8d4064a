"""One bent artery whose lumen, plaque and neighbours are given by hand, with its CTA."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet

RADIUS_MM, BLOOD_HU, FAT_HU, PLAQUE_HU = 1.5, 420, -80, 50
GRID = Grid((50, 36, 150), np.array([[-0.4, 0, 0, 12], [0, 0.4, 0, -7], [0, 0, 0.4, -30], [0, 0, 0, 1]]))
POINTS = GRID.to_ras(np.moveaxis(np.indices(GRID.shape), 0, -1))


def axis(s_mm):
    """The centreline at these heights. It runs from S = 27 down to -27."""
    s_mm = np.asarray(s_mm, float)
    return np.stack([2 * np.sin(s_mm / 8), 0 * s_mm, s_mm], axis=-1)


_LINE = axis(np.arange(-27, 27, 0.05))
FROM_AXIS_MM, _NEAREST = KDTree(_LINE).query(POINTS, distance_upper_bound=3)
HEIGHT_MM = _LINE[_NEAREST.clip(max=len(_LINE) - 1), 2]
SETTINGS = Settings(right_ostium_ras_mm=tuple(axis(26.5)))


def narrowed(stenosis, length_mm=10):
    """The radius at each voxel. An occlusion has blunt ends."""
    if stenosis == 1:
        return RADIUS_MM * (np.abs(HEIGHT_MM) > length_mm / 2)
    return RADIUS_MM * (1 - stenosis * np.cos(np.pi * (HEIGHT_MM / length_mm).clip(-0.5, 0.5)) ** 2)


def rod(start, end, radius_mm):
    """Marks the voxels near a straight line."""
    start, step = np.asarray(start, float), np.subtract(end, start)
    along = ((POINTS - start) @ step / (step @ step)).clip(0, 1)
    return np.linalg.norm(POINTS - start - along[..., None] * step, axis=-1) <= radius_mm


def mask_of(radii_mm=RADIUS_MM, gaps=((-3, 3),), extra=False):
    inside = radii_mm >= FROM_AXIS_MM
    for low, high in gaps:
        inside &= (low > HEIGHT_MM) | (high < HEIGHT_MM)
    return Mask(GRID, VoxelSet.of(np.argwhere(inside | extra)), "the artery")


def scan(radii_mm=RADIUS_MM, *others, blur_mm=0.4, noise_hu=20, blood_hu=BLOOD_HU, seed=0):
    """`others` are (voxels, HU), drawn over the artery."""
    values = np.full(GRID.shape, float(FAT_HU))
    for hu, edge_mm in ((PLAQUE_HU, RADIUS_MM), (blood_hu, radii_mm)):
        values += (hu - values) * (0.5 + (edge_mm - FROM_AXIS_MM) / 0.2).clip(0, 1) * (np.asarray(edge_mm) > 0)
    for voxels, hu in others:
        values[voxels] = hu
    values = ndimage.gaussian_filter(values, blur_mm / 0.4)
    values += np.random.default_rng(seed).normal(0, noise_hu, GRID.shape)
    return Image(GRID, values.astype(np.float32), "the scan")
