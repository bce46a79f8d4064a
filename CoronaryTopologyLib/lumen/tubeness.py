"""How much each place in a CT is like the middle of an artery: a tube, and as bright as an artery of its width."""

from itertools import combinations

import numpy as np

from ..geometry.boxes import blurred
from .wayfinding import Likelihood

SCALES = ((0.5, -0.3, 0.3), (1.1, 0.1, 0.6), (2.2, 0.45, 0.8))
"""A σ in mm; and the shares of blood's level at which a tube of that scale is surely too dim, and is bright enough.

Blur dims a thin artery. A wide vessel that is as dim is a vein.
"""
SCAN_BLUR_MM = 0.5
FAT_HU = -100.0  # lung says no more about an artery than fat does
STANDS_OUT, PLAIN_TUBE = 0.02, 0.2  # of blood's contrast with fat
EDGE_WEIGHT = 0.3
CALCIUM_SHARE, CALCIUM_LIKE = 1.3, 0.15  # a stent or a calcified artery is dear, but still the best way


def like_artery(blood_hu: float) -> Likelihood:
    """A chamber, the aorta, bone and bowel are flat inside, and curve in one direction at most at their edges."""

    def likelihood(values: np.ndarray, step_mm: float) -> np.ndarray:
        smooth, done_mm = values.clip(FAT_HU, 2 * blood_hu), 0.0
        scales: list[np.ndarray] = []
        for sigma_mm, *_ in SCALES:
            smooth = blurred(smooth, np.sqrt(sigma_mm**2 - done_mm**2) / step_mm)
            scales, done_mm = [*scales, smooth], sigma_mm
        contrast_hu = blood_hu - FAT_HU
        cells = np.nonzero(scales[0] - scales[-1] > STANDS_OUT * contrast_hu)
        share, like = scales[0][cells] / blood_hu, np.zeros(len(cells[0]), np.float32)
        for smooth, (sigma_mm, dim, bright) in zip(scales, SCALES, strict=True):
            among = np.flatnonzero(share > dim)
            tube = _tube(smooth, tuple(each[among] for each in cells), np.hypot(sigma_mm, SCAN_BLUR_MM) / step_mm)
            tube = np.tanh(tube.clip(min=0) / (PLAIN_TUBE * contrast_hu))
            like[among] = np.maximum(like[among], (tube * ((share[among] - dim) / (bright - dim)).clip(max=1)) ** 2)
        found = np.zeros(values.shape, np.float32)
        found[cells] = like * np.where(share > CALCIUM_SHARE, CALCIUM_LIKE, 1)
        return found

    return likelihood


def _tube(smooth: np.ndarray, cells: tuple[np.ndarray, ...], sigma: float) -> np.ndarray:
    """The lesser of the two curvatures across a bright line, in HU at this scale, less its slope."""
    padded = np.pad(smooth, 1, "edge")
    strides, flat = np.array(padded.strides) // padded.itemsize, padded.ravel()
    at = np.ravel_multi_index(cells, padded.shape) + strides.sum()
    middle, ahead, behind = flat[at], *(np.array([flat[at + sign * each] for each in strides]) for sign in (1, -1))
    xy, xz, yz = (
        (flat[at + one + other] + flat[at - one - other] - flat[at + one - other] - flat[at - one + other]) / 4
        for one, other in combinations(strides, 2)
    )
    diagonal = ahead + behind - 2 * middle
    # The middle eigenvalue of the Hessian, by the cosine formula: eigvalsh takes ten times as long.
    mean = diagonal.mean(axis=0)
    xx, yy, zz = diagonal - mean
    spread = np.sqrt((xx**2 + yy**2 + zz**2 + 2 * (xy**2 + xz**2 + yz**2)) / 6) + 1e-3
    determinant = xx * yy * zz + 2 * xy * xz * yz - xx * yz**2 - yy * xz**2 - zz * xy**2
    second = mean + 2 * spread * np.cos((np.arccos((determinant / (2 * spread**3)).clip(-1, 1)) - 2 * np.pi) / 3)
    return -(sigma**2) * second - EDGE_WEIGHT * sigma * np.linalg.norm(ahead - behind, axis=0) / 2
