"""Frangi's vesselness (1998) of bright tubes, the baseline's auxiliary target.

It follows scikit-image's `frangi`, which is too slow for a thousand volumes: the Hessian here shares its
separable passes, and its eigenvalues come in closed form.
"""

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d

SIGMAS = (1, 2, 3)
ALPHA = BETA = 0.5
GAMMA = 15.0


def vesselness(image: np.ndarray) -> np.ndarray:
    """The largest response over SIGMAS, divided by the volume's maximum: raw, it is about 1e-5."""
    response = np.zeros(image.shape, np.float32)
    for sigma in SIGMAS:
        for best, *entries in zip(response, *_hessian(image, sigma), strict=True):
            np.maximum(best, _tubeness(*entries), out=best)
    return response / (response.max() or 1)


def _hessian(image: np.ndarray, sigma: float) -> list[np.ndarray]:
    """xx, yy, zz, xy, xz and yz."""

    # Two first derivatives in turn, as in scikit-image: a sampled second derivative responds to a flat image.
    impulse = np.pad([1.0], round(4.5 * sigma))
    smooth, slope = (
        gaussian_filter1d(impulse, sigma / np.sqrt(2), order=order, mode="constant", truncate=8) for order in (0, 1)
    )
    kernels = [np.convolve(*pair, "same") for pair in ((smooth, smooth), (smooth, slope), (slope, slope))]

    def derivative(values: np.ndarray, axis: int, order: int) -> np.ndarray:
        return convolve1d(values, kernels[order], axis, mode="nearest")

    along_x = [derivative(image, 0, order) for order in range(3)]
    orders = ((2, 0, 0), (0, 2, 0), (0, 0, 2), (1, 1, 0), (1, 0, 1), (0, 1, 1))
    return [derivative(derivative(along_x[x], 1, y), 2, z) for x, y, z in orders]


def _tubeness(
    xx: np.ndarray, yy: np.ndarray, zz: np.ndarray, xy: np.ndarray, xz: np.ndarray, yz: np.ndarray
) -> np.ndarray:
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    spread = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-9
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = np.arccos(np.clip(determinant / (2 * spread * spread * spread), -1, 1)) / 3
    high, low = (mean + 2 * spread * np.cos(angle + turn) for turn in (0, 2 * np.pi / 3))
    middle = 3 * mean - high - low
    # In a bright tube the two eigenvalues of largest size are negative, so they are the two lowest.
    tube = -middle > np.maximum(np.abs(high), 1e-9)
    along, across, most = high[tube], middle[tube], low[tube]
    response = np.zeros_like(mean)
    response[tube] = (
        -np.expm1(-((across / most) ** 2) / (2 * ALPHA**2))
        * np.exp(-(along**2) / (across * most) / (2 * BETA**2))
        * -np.expm1(-(along**2 + across**2 + most**2) / (2 * GAMMA**2))
    )
    return response
