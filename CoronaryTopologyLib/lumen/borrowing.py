"""Telling an artery's own bend from a step aside into a bright vein, round an occlusion."""

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lines import evenly, frames, unit
from ..volumes.image import Image
from .course import STEP_MM, Course
from .measuring import Measurement
from .sampling import sample

SWERVE = 100.0  # degrees of turning, more than the expected course
AT_THE_WALL = 0.9  # healthy radii
STUMP_SECTIONS = 8
FAN = np.exp(1j * np.radians([-40, -20, 0, 20, 40]))  # a vein winds round its artery
RUNS_ON = 0.7  # of the contrast where the course is farthest out


def borrows(cta: Image, found: Measurement, expected: Course) -> bool:
    """Whether the course swerves out of the vessel, into something that runs on beside a stump."""
    aside_mm, nearest = KDTree(expected.points).query(found.course.points[found.course.gap])
    farthest, at = found.course.gap.start + aside_mm.argmax(), nearest[aside_mm.argmax()]
    if aside_mm.max() < AT_THE_WALL * found.lumen.healthy_mm[farthest]:
        return False
    if _turning(found.course) < _turning(expected) + SWERVE:
        return False
    across = frames(expected.points)
    steps = complex(*across[at] @ (found.course.points[farthest] - expected.points[at])) * FAN
    beside = expected.points[:, None] + np.column_stack([steps.real, steps.imag]) @ across
    before, _, after = np.split(np.nan_to_num(sample(cta, beside)).max(axis=1), [expected.gap.start, expected.gap.stop])
    least_hu = found.background_hu + RUNS_ON * (found.axis_hu[farthest] - found.background_hu)
    return any(len(hu) and np.median(hu) > least_hu for hu in (before[-STUMP_SECTIONS:], after[:STUMP_SECTIONS]))


def _turning(course: Course) -> float:
    """All its changes of direction in and near the gap, in degrees."""
    line = evenly(course.points[max(course.gap.start - 4, 0) : course.gap.stop + 4], STEP_MM)
    headings = unit(line[3:] - line[:-3])
    return float(np.degrees(np.arccos((headings[1:] * headings[:-1]).sum(axis=1).clip(-1, 1))).sum())
