"""Choosing among the ways that a vessel may take across a gap."""

import numpy as np
from scipy.spatial import KDTree

from ..volumes.image import Image
from .calibration import Calibration
from .course import STEP_MM, Course, Stump, brightest_way, curve_between
from .lines import evenly, unit
from .measuring import Measurement, measure
from .wayfinding import cheapest_way, like_blood

SAME_WAY_MM, SURE_ODDS = 1.5, -3.0
SWERVE_MM, SWERVE = 2.0, 150.0  # from the smooth curve; and in degrees of turning, more than it


def measure_gap(
    cta: Image, calibration: Calibration, before: Stump, after: Stump, guess: np.ndarray | None = None
) -> Measurement | None:
    """`guess` is a line from one stump to the other, if a better one is known than a smooth curve."""
    if guess is not None:
        return _along(cta, calibration, before, after, guess)
    curve = curve_between(before, after)
    found = _along(cta, calibration, before, after, curve)
    if found and _swerves(found, curve):
        found = measure(cta, calibration, Course.through(before, curve, after))
    if found is None or found.lumen.closed_odds[found.course.gap].max() < SURE_ODDS:
        return found
    # The vessel may have left the curve. A way that the image alone picks could follow a vein, so it must be wide.
    way = cheapest_way(cta, before.steady[0], after.steady[0], like_blood(calibration))
    if KDTree(found.course.points).query(way)[0].max() < SAME_WAY_MM:
        return found
    other = _along(cta, calibration, before, after, way)
    is_wide = other and other.lumen.closed_odds[other.course.gap].max() < SURE_ODDS
    return other if other and is_wide and not _swerves(other, curve) else found


def _along(cta: Image, calibration: Calibration, before: Stump, after: Stump, guess: np.ndarray) -> Measurement | None:
    way = brightest_way(cta, calibration, guess, (before.radius_mm, after.radius_mm))
    return measure(cta, calibration, Course.through(before, way, after))


def _swerves(found: Measurement, curve: np.ndarray) -> bool:
    """A way that steps aside, runs on and steps back has borrowed a vein."""
    points, gap = found.course.points, found.course.gap
    aside_mm = KDTree(evenly(curve, STEP_MM)).query(points[gap])[0].max()
    return aside_mm > SWERVE_MM and _turning(points[max(gap.start - 4, 0) : gap.stop + 4]) > _turning(curve) + SWERVE


def _turning(line: np.ndarray) -> float:
    """All its changes of direction, in degrees."""
    line = evenly(line, STEP_MM)
    headings = unit(line[3:] - line[:-3])
    return float(np.degrees(np.arccos((headings[1:] * headings[:-1]).sum(axis=1).clip(-1, 1))).sum())
