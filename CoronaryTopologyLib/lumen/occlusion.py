"""Telling an occlusion from a lumen too thin to resolve. Dense plaque can pass for one, so each is fitted in turn."""

from dataclasses import replace

import numpy as np

from .measuring import Measurement

EMPTY_MM, FAINT_MM, THREAD_MM = 0.13, 0.27, 0.35
"""Radii: one that is none at all; one that plaque may mimic; and the least at which a lumen counts as seen."""
CLOSED_SECTIONS = 5
LEAST_EVIDENCE = 2.0  # in χ²
STEPS = 2


def closed_sections(found: Measurement) -> np.ndarray:
    """Marks the sections without a lumen, from the first to the last: what is bright between them is no way through."""
    radii_mm, gap = found.tube.radii_mm, found.course.gap
    numbers, thinnest_mm = np.arange(len(radii_mm)), radii_mm[gap].min()
    if thinnest_mm >= THREAD_MM:
        return numbers < 0
    middle = gap.start + np.convolve(radii_mm, np.ones(CLOSED_SECTIONS), "same")[gap].argmin()
    darkest = np.abs(numbers - middle) <= CLOSED_SECTIONS // 2
    if thinnest_mm >= EMPTY_MM and _evidence(found, darkest) < LEAST_EVIDENCE:
        return numbers < 0
    faint = [middle, *(gap.start + np.flatnonzero(radii_mm[gap] < FAINT_MM))]
    return (numbers >= min(faint)) & (numbers <= max(faint))


def _evidence(found: Measurement, closed: np.ndarray) -> float:
    """How much better the image is explained with these sections closed than with a thread of lumen throughout."""
    profiles, radii_mm = found.profiles, found.tube.radii_mm
    shut = replace(found.tube, radii_mm=radii_mm * ~closed)
    patent = replace(found.tube, radii_mm=radii_mm.clip(min=THREAD_MM))
    for _ in range(STEPS):
        shut, patent = profiles.refit(shut, closed=closed), profiles.refit(patent, thinnest_mm=THREAD_MM)
    return profiles.cost(patent) - profiles.cost(shut, closed)
