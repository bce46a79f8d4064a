"""Which ends of a mask open into a wide pool of arterial blood, as an ostium does into the aorta."""

from functools import partial

import numpy as np

from ..geometry.lines import unit
from ..volumes.image import Image
from .calibration import Calibration
from .sampling import sample

CENTRE_MM, BALL_MM = 12.0, 7.0  # so a mask may stop 5 mm short of the aorta
WAY_MM = np.arange(1, 6, 0.5)
BLOOD_SHARES = (0.75, 1.35)
OUTWARDS, LEAST_COVERED = 0.2, 0.4
BEHIND, NEAREST_MM, FARTHEST_MM = 0.5, 3, 15  # a cosine; and from a centreline's start to the aorta's wall

_STEPS = np.indices((5, 5, 5)).reshape(3, -1).T - 2
DIRECTIONS = unit(_STEPS[np.abs(_STEPS).max(axis=1) == 2])
BALL = BALL_MM * DIRECTIONS[::4]


def opens_into_aorta(cta: Image, calibration: Calibration, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Marks those of the (K, 3) ends from which blood runs on, with no wall, into a ball that no artery could hold."""
    is_blood, centres = partial(_is_blood, cta, calibration), points[:, None] + CENTRE_MM * DIRECTIONS
    end, direction = np.nonzero(is_blood(centres) & (headings @ DIRECTIONS.T > OUTWARDS))
    is_open = is_blood(points[end, None] + WAY_MM[:, None] * DIRECTIONS[direction, None]).all(axis=1)
    return np.isin(np.arange(len(points)), end[is_open & _is_pool(cta, calibration, centres[end, direction])])


def aorta_behind(cta: Image, calibration: Calibration, start: np.ndarray, heading: np.ndarray) -> np.ndarray | None:
    """The wall of the nearest such pool, if a mask starts clear of it. `heading` points out of the mask."""
    ways = DIRECTIONS[DIRECTIONS @ heading > BEHIND]
    for away_mm in np.arange(0, FARTHEST_MM + 1):
        centres = start + (away_mm + BALL_MM) * ways
        centres = centres[np.isfinite(sample(cta, centres)) & _is_blood(cta, calibration, centres)]
        if (is_pool := _is_pool(cta, calibration, centres)).any():
            return start + away_mm * unit((centres[is_pool] - start).mean(axis=0)) if away_mm >= NEAREST_MM else None
    return None


def _is_blood(cta: Image, calibration: Calibration, places: np.ndarray) -> np.ndarray:
    """As far as the scan tells."""
    share = sample(cta, places) / calibration.blood_hu
    return ~((share < BLOOD_SHARES[0]) | (share > BLOOD_SHARES[1]))


def _is_pool(cta: Image, calibration: Calibration, centres: np.ndarray) -> np.ndarray:
    balls = centres[:, None] + BALL
    is_covered = np.isfinite(sample(cta, balls)).mean(axis=1) > LEAST_COVERED
    return is_covered & (_is_blood(cta, calibration, balls).mean(axis=1) > 0.95)
