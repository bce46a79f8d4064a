"""Choosing among the ways that a vessel may take across a gap."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..volumes.image import Image
from .borrowing import borrows
from .calibration import Calibration
from .course import Course, Stump, curve_between
from .measuring import Measurement, measure
from .tubeness import like_artery
from .wayfinding import cheapest_way

SAME_WAY_MM = 1.0
SURE_ODDS = -5.0  # a way that the image alone picks could follow a vein, so its lumen must be beyond doubt


def measure_gap(
    cta: Image, calibration: Calibration, before: Stump, after: Stump, guess: np.ndarray | None = None
) -> Measurement | None:
    """`guess` is a line from one stump to the other, if a better one is known than a smooth curve."""
    expected = Course.through(before, curve_between(before, after) if guess is None else guess, after)
    found = measure(cta, calibration, expected)
    if found and guess is None and found.closed_odds >= SURE_ODDS:
        way = cheapest_way(cta, before.steady[0], after.steady[0], like_artery(calibration.blood_hu))
        if KDTree(found.course.points).query(way)[0].max() >= SAME_WAY_MM:
            other = measure(cta, calibration, Course.through(before, way, after))
            if other and other.closed_odds < SURE_ODDS and not borrows(cta, other, expected):
                return other
    return found and replace(found, borrowed=borrows(cta, found, expected))
