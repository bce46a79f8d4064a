"""Reading a gap on the CT: open, narrowed, no lumen or unclear."""

import numpy as np
from scipy.spatial import KDTree

from ..volumes.grid import as_position
from ..volumes.image import Image
from .calcium import calcium, calcium_from_axis, hidden
from .calibration import LEAST_CONTRAST_HU, Calibration
from .course import STEP_MM, Course, Stump, brightest_way, curve_between
from .findings import Reading, Verdict
from .lines import evenly, unit
from .measuring import Measurement, measure
from .wayfinding import cheapest_way, like_blood

NARROWED = 0.4
"""Halfway between a stenosis that is surely mild, 30%, and one that is surely not, 50%."""
MAY_BE_NARROWED = 0.28
"""Calcium no brighter than blood passes for lumen, and can make a tight stenosis read this mild."""
SAME_WAY_MM, SURE_THREAD_MM = 1.5, 0.33
SWERVE_MM, SWERVE = 2.0, 150.0  # from the smooth curve; and in degrees of turning, more than it
COARSEST_BLUR_MM = 1.0
ON_THE_AXIS, IN_THE_LUMEN = 0.5, 1.05  # where the middle of calcium lies, in healthy radii
BLOOMING = 0.4
"""An axis that is brighter than the vessel's on either side, by this share of its contrast, is not called open."""


def measure_gap(
    cta: Image, calibration: Calibration, before: Stump, after: Stump, guess: np.ndarray | None = None
) -> Measurement | None:
    """`guess` is a line from one stump to the other, if a better one is known than a smooth curve."""
    if guess is not None:
        return _along(cta, calibration, before, after, guess)
    curve = curve_between(before, after)
    found = _along(cta, calibration, before, after, curve)
    if found and _swerves(found, curve):
        found = measure(cta, calibration, Course.through(before, curve, after), before, after)
    if found is None or found.tube.radii_mm[found.course.gap].min() >= THREAD_MM:
        return found
    # The vessel may have left the curve. A way that the image alone picks could follow a vein, so it must be wide.
    way = cheapest_way(cta, before.steady[0], after.steady[0], like_blood(calibration))
    if KDTree(found.course.points).query(way)[0].max() < SAME_WAY_MM:
        return found
    other = _along(cta, calibration, before, after, way)
    is_wide = other and other.tube.radii_mm[other.course.gap].min() >= SURE_THREAD_MM
    return other if other and is_wide and not _swerves(other, curve) else found


def _along(cta: Image, calibration: Calibration, before: Stump, after: Stump, guess: np.ndarray) -> Measurement | None:
    way = brightest_way(cta, calibration, guess, (before.radius_mm, after.radius_mm))
    return measure(cta, calibration, Course.through(before, way, after), before, after)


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


def read_gap(found: Measurement | None) -> tuple[Verdict, Reading]:
    if found is None:
        return "unclear", Reading(reason="the CT does not cover the gap")
    tube, gap, points = found.tube, found.course.gap, found.course.points
    closed = closed_sections(found)
    radii_mm, no_lumen_mm = tube.radii_mm * ~closed, STEP_MM * int(closed.sum())
    stenosis = (1 - radii_mm / tube.healthy_mm).clip(min=0)
    throat = gap.start + int(np.median(np.flatnonzero(closed[gap])) if no_lumen_mm else stenosis[gap].argmax())
    middle_hu = on_axis_hu(found.sections)
    verdict, reason = _verdict(found, float(stenosis[throat]), no_lumen_mm)
    return verdict, Reading(
        reason=reason,
        path_ras_mm=tuple(map(as_position, points[gap])),
        radii_mm=tuple(radii_mm[gap].round(3).tolist()),
        narrowest_ras_mm=as_position(points[throat]),
        min_diameter_mm=round(2 * float(radii_mm[throat]), 2),
        healthy_diameter_mm=round(2 * float(tube.healthy_mm[throat]), 2),
        diameter_stenosis=round(float(stenosis[throat]), 2),
        no_lumen_mm=no_lumen_mm,
        before_hu=round(float(np.median(middle_hu[: gap.start + 1]))),
        lowest_hu=round(float(middle_hu[gap].min())),
        after_hu=round(float(np.median(middle_hu[gap.stop - 1 :]))),
        background_hu=round(float(tube.background_hu[throat])),
        noise_hu=round(found.noise_hu, 1),
        blur_mm=round(float(tube.blur_mm), 2),
        calcium=bool(calcium(found)[gap].any()),
    )


def _verdict(found: Measurement, stenosis: float, no_lumen_mm: float) -> tuple[Verdict, str]:
    tube, gap = found.tube, found.course.gap
    middle_hu = on_axis_hu(found.sections)
    contrast_hu = middle_hu - tube.background_hu
    sides = slice(gap.start + 1), slice(gap.stop - 1, None)
    if min(np.quantile(contrast_hu[side], 0.8) for side in sides) < LEAST_CONTRAST_HU:
        return "unclear", "the CT shows no enhanced vessel on one side of the gap"
    if tube.blur_mm > COARSEST_BLUR_MM:
        return "unclear", "the CT is too blurred to show a narrow lumen"
    if no_lumen_mm and plug(found).any():
        return "no lumen", "contrast stops on either side of a bright spot, as in a calcified occlusion"
    if no_lumen_mm:
        return "no lumen", f"no contrast is seen over about {max(no_lumen_mm, 1):.0f} mm, as in an occlusion"
    from_axis = calcium_from_axis(found)
    if from_axis < ON_THE_AXIS or hidden(found)[gap].any():
        return "unclear", "calcium or a stent hides the lumen"
    if stenosis >= NARROWED:
        return "narrowed", f"a lumen runs through the gap, narrowed by about {5 * round(20 * min(stenosis, 0.95))}%"
    if from_axis < IN_THE_LUMEN or (stenosis >= MAY_BE_NARROWED and (calcium(found)[gap].any() or bright_spot(found))):
        return "narrowed", "a lumen runs through the gap, narrowed beside calcium that may hide how much"
    own_hu = max(np.quantile(middle_hu[side], 0.8) for side in sides)
    if middle_hu[gap].max() > own_hu + BLOOMING * (own_hu - np.median(tube.background_hu)) + 2 * found.noise_hu:
        return "unclear", "calcium blooms over the lumen, and may hide a stenosis"
    return "open", "a lumen of about the vessel's own width runs through the gap"
