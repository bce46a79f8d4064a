"""The CT's values at points in space, on whatever grid it has."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..volumes.image import Image


def sample(cta: Image, ras_points: ArrayLike) -> np.ndarray:
    """Values at (..., 3) points, interpolated linearly, and NaN outside the scan. The scan is not copied."""
    points = np.asarray(ras_points, float)
    indices = cta.grid.to_index(points.reshape(-1, 3))
    values = ndimage.map_coordinates(cta.values, indices.T, np.float32, order=1, mode="nearest")
    values[~cta.grid.holds(indices + 0.5)] = np.nan
    return values.reshape(points.shape[:-1])


def sample_planes(cta: Image, points: np.ndarray, across: np.ndarray, offsets_mm: np.ndarray) -> np.ndarray:
    """(N, M, M): a square round each point, along its two vectors `across`. Beyond the scan, its edge is repeated."""
    middles = cta.grid.to_index(points)
    steps = (cta.grid.to_index(points[:, None] + across) - middles[:, None]).T[..., None] * offsets_mm
    indices = (middles.T[..., None] + steps[:, 0])[..., None] + steps[:, 1, :, None]
    return ndimage.map_coordinates(cta.values, indices, np.float32, order=1, mode="nearest")
