"""Which ends of a mask open into a wide pool of arterial blood, as an ostium does into the aorta."""

import numpy as np

from ..geometry.lines import unit
from ..volumes.image import Image
from .calibration import Calibration
from .sampling import sample

CENTRE_MM, BALL_MM = 12.0, 7.0  # so a mask may stop 5 mm short of the aorta
WAY_MM = np.arange(1, 6, 0.5)
BLOOD_SHARES = (0.75, 1.35)
OUTWARDS, LEAST_COVERED = 0.2, 0.4

_STEPS = np.indices((5, 5, 5)).reshape(3, -1).T - 2
DIRECTIONS = unit(_STEPS[np.abs(_STEPS).max(axis=1) == 2])
BALL = BALL_MM * DIRECTIONS[::4]


def opens_into_aorta(cta: Image, calibration: Calibration, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Marks those of the (K, 3) ends from which blood runs on, with no wall, into a ball that no artery could hold."""

    def is_blood(places: np.ndarray) -> np.ndarray:
        """As far as the scan tells."""
        share = sample(cta, places) / calibration.blood_hu
        return ~((share < BLOOD_SHARES[0]) | (share > BLOOD_SHARES[1]))

    centres = points[:, None] + CENTRE_MM * DIRECTIONS
    end, direction = np.nonzero(is_blood(centres) & (headings @ DIRECTIONS.T > OUTWARDS))
    is_open = is_blood(points[end, None] + WAY_MM[:, None] * DIRECTIONS[direction, None]).all(axis=1)
    balls = centres[end, direction][:, None] + BALL
    is_wide = (is_blood(balls).mean(axis=1) > 0.95) & (np.isfinite(sample(cta, balls)).mean(axis=1) > LEAST_COVERED)
    return np.isin(np.arange(len(points)), end[is_open & is_wide])
