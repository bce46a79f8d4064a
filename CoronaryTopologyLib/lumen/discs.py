"""A disc as a scanner with Gaussian blur shows it. One narrower than the blur looks dim, not thin."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special

STEP, LARGEST = 0.1, 30.0  # the table's, in units of the blur


def disc(radius_mm: ArrayLike, from_centre_mm: ArrayLike, blur_mm: ArrayLike) -> np.ndarray:
    """The share of the disc's contrast that is seen at a distance from its centre. The arguments broadcast."""
    radius, distance = np.broadcast_arrays(np.divide(radius_mm, blur_mm), np.divide(from_centre_mm, blur_mm))
    return ndimage.map_coordinates(_table(), [radius / STEP, distance / STEP], order=1, mode="nearest")


def _growth(radius_mm: ArrayLike, from_centre_mm: ArrayLike, blur_mm: float) -> np.ndarray:
    """The derivative of `disc` by the radius squared, which unlike that by the radius does not vanish at zero."""
    radius, distance = np.divide(radius_mm, blur_mm), np.divide(from_centre_mm, blur_mm)
    return np.exp(-((radius - distance) ** 2) / 2) * special.i0e(radius * distance) / (2 * blur_mm**2)


@cache
def _table() -> np.ndarray:
    values = np.arange(0, LARGEST, STEP)
    rings = (values[:-1, None] + STEP / 2) * 2 * STEP * _growth(values[:-1, None] + STEP / 2, values, 1.0)
    return np.vstack([0 * values, rings.cumsum(axis=0)])
