"""What is brighter than blood at a gap, and how far into the lumen it lies."""

import numpy as np
from scipy import ndimage

from .measuring import FROM_AXIS_MM, Measurement
from .network import OFFSETS_MM

BRIGHTER_THAN_BLOOD = 1.15


def calcium(found: Measurement) -> np.ndarray:
    """(N, M, M): the pixels in or at the artery that are brighter than blood."""
    near = found.lumen.healthy_mm[:, None, None] + 1.0 >= FROM_AXIS_MM
    return near & (ndimage.uniform_filter(found.sections, (1, 3, 3)) > _too_bright_hu(found))


def calcium_from_axis(found: Measurement) -> float:
    """How near the axis the middle of any calcium in the gap lies, in healthy radii."""
    smooth = ndimage.gaussian_filter(found.sections, (1, 0.7, 0.7))
    middles = (smooth == ndimage.maximum_filter(smooth, 5)) & ndimage.maximum_filter(calcium(found), (3, 1, 1))
    shares, gap = FROM_AXIS_MM / found.lumen.healthy_mm[:, None, None], found.course.gap
    return float(shares[gap][middles[gap]].min(initial=np.inf))


def hidden(found: Measurement) -> np.ndarray:
    """Marks the sections in which something brighter than blood fills the axis, or lies on most sides of it."""
    rows, columns = np.meshgrid(OFFSETS_MM, OFFSETS_MM, indexing="ij")
    sector = ((np.arctan2(rows, columns) + np.pi) / (2 * np.pi) * 12).astype(int).ravel() % 12
    sides = calcium(found).reshape(len(found.sections), -1) @ (sector[:, None] == np.arange(12))
    return (found.axis_hu > _too_bright_hu(found)) | (sides.mean(axis=1) > 0.75)


def _too_bright_hu(found: Measurement) -> float:
    return BRIGHTER_THAN_BLOOD * found.calibration.blood_hu + 4 * found.noise_hu
