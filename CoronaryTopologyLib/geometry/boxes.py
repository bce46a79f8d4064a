"""Resampling and blurring a box of values, as a matrix for each axis. On small boxes that is far quicker than scipy."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import ndimage


def resampled(values: np.ndarray, indices: Sequence[np.ndarray]) -> np.ndarray:
    """Linearly, at these ascending fractional indices along each axis, which lie within `values`."""
    box = [slice(int(at[0]), min(int(at[-1]) + 2, side)) for at, side in zip(indices, values.shape, strict=True)]
    away = [np.abs(at[:, None] - np.arange(part.start, part.stop)) for at, part in zip(indices, box, strict=True)]
    return _along_axes(values[tuple(box)], [(1 - each).clip(min=0).astype(np.float32) for each in away])


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    return _along_axes(values, [_blur(side, sigma) for side in values.shape])


@lru_cache(256)
def _blur(side: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0, truncate=2.5)


def _along_axes(values: np.ndarray, matrices: list[np.ndarray]) -> np.ndarray:
    values = values.astype(np.float32, copy=False)
    for matrix in matrices:  # each takes the first axis, and leaves it last
        values = values.reshape(matrix.shape[1], -1).T @ matrix.T
    return values.reshape([len(each) for each in matrices])
