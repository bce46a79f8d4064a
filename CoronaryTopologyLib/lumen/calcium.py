"""What is brighter than blood at a gap, and how far into the lumen it lies."""

import numpy as np
from scipy import ndimage

from .measuring import Measurement, on_axis_hu

BRIGHTER_THAN_BLOOD = 1.15
SPOT_SECTIONS, SPOT_RISE = 13, 0.25  # the longest spot; and its least rise, as a share of the vessel's contrast


def calcium(found: Measurement) -> np.ndarray:
    """(N, M, M): the pixels in or at the artery that are brighter than blood."""
    near = _from_axis_mm(found) <= found.tube.outer_mm[:, None, None] + 1.0
    return near & (ndimage.uniform_filter(found.sections, (1, 3, 3)) > _too_bright_hu(found)[:, None, None])


def calcium_from_axis(found: Measurement) -> float:
    """How near the axis the middle of any calcium in the gap lies, in healthy radii."""
    smooth = ndimage.gaussian_filter(found.sections, (1, 0.7, 0.7))
    middles = (smooth == ndimage.maximum_filter(smooth, 5)) & ndimage.maximum_filter(calcium(found), (3, 1, 1))
    shares, gap = _from_axis_mm(found) / found.tube.healthy_mm[:, None, None], found.course.gap
    return float(shares[gap][middles[gap]].min(initial=np.inf))


def bright_spot(found: Measurement) -> bool:
    """Whether the axis brightens over a few mm of the gap. Small calcium blurs to no more than the level of blood."""
    hu = ndimage.gaussian_filter1d(on_axis_hu(found.sections), 1, mode="nearest")
    rise_hu = (hu - ndimage.grey_opening(hu, SPOT_SECTIONS))[found.course.gap].max()
    return bool(rise_hu > SPOT_RISE * (np.median(hu) - np.median(found.tube.background_hu)) + found.noise_hu)


def hidden(found: Measurement) -> np.ndarray:
    """Marks the sections in which something brighter than blood fills the axis, or lies on most sides of it."""
    rows, columns = np.meshgrid(found.offsets_mm, found.offsets_mm, indexing="ij")
    sector = ((np.arctan2(rows, columns) + np.pi) / (2 * np.pi) * 12).astype(int).ravel() % 12
    sides = calcium(found).reshape(len(found.sections), -1) @ (sector[:, None] == np.arange(12))
    return (on_axis_hu(found.cleared) > _too_bright_hu(found)) | (sides.mean(axis=1) > 0.75)


def _from_axis_mm(found: Measurement) -> np.ndarray:
    return np.hypot(found.offsets_mm[:, None], found.offsets_mm)


def _too_bright_hu(found: Measurement) -> np.ndarray:
    return BRIGHTER_THAN_BLOOD * found.tube.blood_hu + 4 * found.noise_hu
