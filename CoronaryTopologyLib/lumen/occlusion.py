"""Telling an occlusion from a lumen too thin to resolve. Dense plaque can pass for one, so each is fitted in turn."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .measuring import Measurement, on_axis_hu

EMPTY_MM, FAINT_MM, THREAD_MM = 0.13, 0.27, 0.35
"""Radii: one that is none at all; one that plaque may mimic; and the least at which a lumen counts as seen."""
CLOSED_SECTIONS = 5
LEAST_EVIDENCE = -1.5  # in χ²; it leans to an occlusion, which must never be joined
STEPS = 2
PLUG_SECTIONS, PLUG_RISE = 8, 0.3  # to either side of its middle; as a share of the vessel's contrast
PLUG_STENOSES = (0.2, 0.45)  # what its blooming leaves of the gaps on its two sides


def closed_sections(found: Measurement) -> np.ndarray:
    """Marks the sections without a lumen, from the first to the last: what is bright between them is no way through."""
    return _empty(found) | plug(found)


def plug(found: Measurement) -> np.ndarray:
    """Marks a bright spot on the axis with the narrowings before and after it. A lumen would pass beside calcium."""
    tube, gap, hu = found.tube, found.course.gap, on_axis_hu(found.sections)
    own_hu = np.mean([np.quantile(side, 0.6) for side in (hu[: gap.start + 1], hu[gap.stop - 1 :])])
    rise_hu, stenosis = PLUG_RISE * (own_hu - np.median(tube.background_hu)), 1 - tube.radii_mm / tube.healthy_mm
    numbers = np.arange(len(hu))
    for spot in numbers[1:-1][(hu[1:-1] >= np.maximum(hu[:-2], hu[2:]))]:
        sides = numbers[max(spot - PLUG_SECTIONS, 0) : spot], numbers[spot + 1 : spot + 1 + PLUG_SECTIONS]
        first, last = (side[stenosis[side].argmax()] for side in sides)
        stands_out = max(hu[side].min() for side in sides) < min(hu[spot] - rise_hu, own_hu)
        stands_out &= hu[spot] > own_hu + 2 * found.noise_hu
        if gap.start <= spot < gap.stop and stands_out and (np.sort(stenosis[[first, last]]) >= PLUG_STENOSES).all():
            return (numbers >= first) & (numbers <= last)
    return numbers < 0


def _empty(found: Measurement) -> np.ndarray:
    radii_mm, gap = found.tube.radii_mm, found.course.gap
    numbers, thinnest_mm = np.arange(len(radii_mm)), radii_mm[gap].min()
    # A vein beside an occlusion lends the fit a lumen, though the axis is darker than what surrounds it.
    axis_hu = ndimage.gaussian_filter1d(on_axis_hu(found.sections), 1, mode="nearest")
    dark = (numbers >= gap.start) & (numbers < gap.stop) & (axis_hu < np.median(found.tube.background_hu))
    if thinnest_mm >= THREAD_MM and not dark.any():
        return numbers < 0
    middle = gap.start + np.convolve(radii_mm, np.ones(CLOSED_SECTIONS), "same")[gap].argmin()
    darkest = np.abs(numbers - middle) <= CLOSED_SECTIONS // 2
    if thinnest_mm >= EMPTY_MM and not dark.any() and _evidence(found, darkest) < LEAST_EVIDENCE:
        return numbers < 0
    faint = [middle, *numbers[dark], *(gap.start + np.flatnonzero(radii_mm[gap] < FAINT_MM))]
    return (numbers >= min(faint)) & (numbers <= max(faint))


def _evidence(found: Measurement, closed: np.ndarray) -> float:
    """How much better the image is explained with these sections closed than with a thread of lumen throughout."""
    profiles, radii_mm = found.profiles, found.tube.radii_mm
    shut = replace(found.tube, radii_mm=radii_mm * ~closed)
    patent = replace(found.tube, radii_mm=radii_mm.clip(min=THREAD_MM))
    for _ in range(STEPS):
        shut, patent = profiles.refit(shut, closed=closed), profiles.refit(patent, thinnest_mm=THREAD_MM)
    return profiles.cost(patent) - profiles.cost(shut, closed)
