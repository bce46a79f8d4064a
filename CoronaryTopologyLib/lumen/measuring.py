"""Measuring the lumen along a course: clear the clutter, fit the tube, recentre the course, and again."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..volumes.image import Image
from .calibration import Calibration
from .clutter import Clutter, find_clutter
from .course import Course, Stump
from .discs import disc
from .fitting import refit
from .lines import frames, planes
from .sampling import sample
from .tube import Tube

PIXEL_MM = 0.3
SURROUND_MM = 2.0
DARKEST_HU = -150.0  # lung says no more about an artery than fat does
ROUNDS = 3
MODEL_ERROR = 0.012  # of blood's level: no artery is the round tube that we fit
BEND_SD_MM, CENTRE_SD_MM = 0.06, 0.08


@dataclass(frozen=True, eq=False)
class Measurement:
    """For the N sections of `course`, each of M×M pixels."""

    course: Course
    tube: Tube
    covariance: np.ndarray
    """(N, N), of the squared radii."""
    sections: np.ndarray
    cleared: np.ndarray
    """Without the clutter."""
    offsets_mm: np.ndarray
    noise_hu: float
    """Of a mean over a spot the size of the blur."""


def measure(cta: Image, calibration: Calibration, course: Course, before: Stump, after: Stump) -> Measurement | None:
    """None if the scan does not cover the gap."""
    half = round((min(max(before.radius_mm, after.radius_mm), 3.5) + SURROUND_MM) / PIXEL_MM)
    offsets_mm = np.arange(-half, half + 1) * PIXEL_MM
    if (covered := _covered(cta, course)) is None:
        return None
    course, distance_mm = covered, np.hypot(offsets_mm[:, None], offsets_mm)
    ring = np.rint(distance_mm / PIXEL_MM * 1.25).astype(int).ravel()
    members = (ring == np.arange(round(1.25 * half))[:, None]).astype(float)
    pixels = members.sum(axis=1)
    members, pixels = members[pixels > 0] / pixels[pixels > 0, None], pixels[pixels > 0]
    rings_mm = np.sqrt(members @ distance_mm.ravel() ** 2)

    clutter = None
    for round_ in range(ROUNDS):
        across = frames(course.points)
        sections = np.nan_to_num(sample(cta, planes(course.points, across, offsets_mm))).clip(min=DARKEST_HU)
        if clutter is None:
            noise_hu = _noise_hu(sections, calibration)
            pixel_noise_hu = noise_hu * np.sqrt(4 * np.pi) * calibration.blur_mm / PIXEL_MM
            tube = _first_guess(sections, distance_mm, calibration, _healthy(course, before, after), noise_hu)
        clutter = find_clutter(sections, offsets_mm, tube, pixel_noise_hu, clutter)
        cleared = sections - clutter.values
        profiles = cleared.reshape(len(sections), -1) @ members.T
        # What was taken out is known only roughly.
        spill = 0.1 * np.abs(clutter.values).reshape(len(sections), -1) @ members.T
        errors_hu = np.hypot(pixel_noise_hu / np.sqrt(pixels), spill)
        for _ in range(2):
            tube, covariance = refit(tube, profiles, rings_mm, errors_hu, calibration)
            tube = replace(tube, healthy_mm=_healthy(course, before, after, tube.radii_mm))
        if round_ < ROUNDS - 1:
            course = _recentred(course, across, clutter)
    return Measurement(course, tube, covariance, sections, cleared, offsets_mm, noise_hu)


def _covered(cta: Image, course: Course) -> Course | None:
    """The course as far as the scan holds it."""
    outside = np.flatnonzero(np.isnan(sample(cta, course.points)))
    first = outside[outside < course.gap.stop].max(initial=-1) + 1
    last = outside[outside >= course.gap.stop].min(initial=len(course.points))
    if first > course.gap.start or last - first < 6:
        return None
    return Course(course.points[first:last], slice(course.gap.start - first, course.gap.stop - first))


def _noise_hu(sections: np.ndarray, calibration: Calibration) -> float:
    """Tissues run on from section to section, and noise does not."""
    spots = ndimage.gaussian_filter(sections, calibration.blur_mm / PIXEL_MM, axes=(1, 2))[:, 2:-2:2, 2:-2:2]
    changes = np.abs(spots[4:] - 2 * spots[2:-2] + spots[:-4]) / np.sqrt(6)
    noise_hu = np.quantile(changes, 0.4) / 0.524  # that quantile of a normal's size
    return float(np.hypot(noise_hu, MODEL_ERROR * calibration.blood_hu))


def _healthy(course: Course, before: Stump, after: Stump, radii_mm: np.ndarray | None = None) -> np.ndarray:
    """The radius that the vessel would have without disease, from its stumps as measured, or else as masked."""
    count, gap = len(course.points), course.gap
    first, last = before.radius_mm, after.radius_mm
    if radii_mm is not None:
        first, last = (float(np.quantile(part, 0.7)) for part in (radii_mm[: gap.start + 1], radii_mm[gap.stop - 1 :]))
    if before.is_side:
        return np.full(count, max(last, 0.3))
    return np.interp(np.arange(count), [gap.start / 2, (gap.stop + count) / 2], [first, last]).clip(min=0.3)


def _first_guess(
    sections: np.ndarray, distance_mm: np.ndarray, calibration: Calibration, healthy_mm: np.ndarray, noise_hu: float
) -> Tube:
    """Each section's radius from how bright its darker half is."""
    background_hu = np.quantile(sections[:, distance_mm > distance_mm[0].min() - 0.6], 0.3, axis=1)
    background_hu = ndimage.median_filter(background_hu, 9, mode="nearest").clip(max=0.5 * calibration.blood_hu)
    rings_mm = np.arange(0, distance_mm[0].min() - 1, PIXEL_MM)
    seen = [np.median(sections[:, np.abs(distance_mm - each) <= PIXEL_MM / 2], axis=1) for each in rings_mm]
    shares = (np.transpose(seen) - background_hu[:, None]) / (calibration.blood_hu - background_hu[:, None])
    radii_mm = np.arange(0, rings_mm[-1], 0.05)
    misfit = ((shares[:, None] - disc(radii_mm[:, None], rings_mm, calibration.blur_mm)) ** 2).sum(axis=2)
    blood_hu = np.full(len(sections), calibration.blood_hu)
    return Tube(radii_mm[misfit.argmin(axis=1)], healthy_mm, blood_hu, background_hu, calibration.blur_mm)


def _recentred(course: Course, across: np.ndarray, clutter: Clutter) -> Course:
    """Towards each section's lumen as far as it is seen, and smoothly where it is not."""
    weights = 1 / (1 / clutter.shift_weights + CENTRE_SD_MM**2) + 0.3
    wanted = course.points + np.einsum("na,nax->nx", clutter.shifts_mm.clip(-0.6, 0.6), across)
    bends = np.diff(np.eye(len(weights)), 2, axis=0) / BEND_SD_MM
    moves = np.linalg.solve(np.diag(weights) + bends.T @ bends, weights[:, None] * wanted) - course.points
    return replace(course, points=course.points + np.einsum("nay,ny,nax->nx", across, moves, across))
