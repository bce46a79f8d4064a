"""Measuring the lumen along a course: clear the clutter, fit the tube, recentre the course, and again."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..volumes.image import Image
from .calibration import Calibration
from .clutter import Clutter, find_clutter
from .course import Course, Stump
from .discs import disc
from .fitting import Profiles
from .lines import frames, planes
from .sampling import sample
from .tube import Tube

PIXEL_MM, RING_MM = 0.3, 0.24
WIDEST_MM, SURROUND_MM = 3.5, 2.0
DARKEST_HU = -150.0  # lung says no more about an artery than fat does
CALCIUM_MARGIN_HU, CALCIUM_REACH_MM = 20.0, 1.2
CLUTTER_ERROR = 0.1  # of what was taken out
CALCIFIED_TRUST = 0.02  # calcium draws the course on to itself
HEALTHY_QUANTILE = 0.65
WIDEST_TAPER = 1.25  # across a gap, of a vessel that gives off no branch
ROUNDS = 3
MODEL_ERROR = 0.012  # of blood's level: no artery is the round tube that we fit
BEND_SD_MM, CENTRE_SD_MM = 0.06, 0.08


@dataclass(frozen=True, eq=False)
class Measurement:
    """For the N sections of `course`, each of M×M pixels."""

    course: Course
    tube: Tube
    profiles: Profiles
    sections: np.ndarray
    cleared: np.ndarray
    """Without the clutter."""
    offsets_mm: np.ndarray
    noise_hu: float
    """Of a mean over a spot the size of the blur."""


def measure(cta: Image, calibration: Calibration, course: Course, before: Stump, after: Stump) -> Measurement | None:
    """None if the scan does not cover the gap."""
    if (covered := _covered(cta, course)) is None:
        return None
    course, widest_mm = covered, max(before.radius_mm, after.radius_mm)
    half = round((min(widest_mm, WIDEST_MM) + SURROUND_MM) / PIXEL_MM)
    offsets_mm = np.arange(-half, half + 1) * PIXEL_MM
    distance_mm = np.hypot(offsets_mm[:, None], offsets_mm)
    rings_mm, ring_means, pixels = _rings(distance_mm)

    clutter = None
    for round_ in range(ROUNDS):
        across = frames(course.points)
        sections = np.nan_to_num(sample(cta, planes(course.points, across, offsets_mm))).clip(min=DARKEST_HU)
        calcium = ndimage.uniform_filter(sections, (1, 3, 3)) > calibration.brightest_hu(widest_mm) + CALCIUM_MARGIN_HU
        calcium = ndimage.maximum_filter(calcium, 3)
        calcified = calcium[:, distance_mm < CALCIUM_REACH_MM].any(axis=1)
        if clutter is None:
            noise_hu = _noise_hu(sections, calibration)
            pixel_noise_hu = noise_hu * np.sqrt(4 * np.pi) * calibration.blur_mm / PIXEL_MM
            tube = _first_guess(sections, distance_mm, calcified, calibration, _healthy(course, before, after))
        clutter = find_clutter(sections, offsets_mm, tube, calcium, pixel_noise_hu, clutter)
        cleared = sections - clutter.values
        means_hu, spill_hu = (each.reshape(len(sections), -1) @ ring_means for each in (cleared, abs(clutter.values)))
        errors_hu = np.hypot(pixel_noise_hu / np.sqrt(pixels), CLUTTER_ERROR * spill_hu)
        profiles = Profiles(means_hu, errors_hu, rings_mm, calibration)
        for _ in range(2):
            tube = profiles.refit(tube)
            tube = replace(tube, healthy_mm=_healthy(course, before, after, tube.radii_mm))
        if round_ < ROUNDS - 1:
            course = _recentred(course, across, clutter, calcified)
    return Measurement(course, tube, profiles, sections, cleared, offsets_mm, noise_hu)


def on_axis_hu(sections: np.ndarray) -> np.ndarray:
    """(N,): the mean of each section's middle 3×3 pixels."""
    middle = slice(sections.shape[1] // 2 - 1, sections.shape[1] // 2 + 2)
    return sections[:, middle, middle].mean(axis=(1, 2))


def _rings(distance_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The radii of R rings; the (pixels, R) weights that give their means; and the count of pixels in each."""
    ring = np.rint(distance_mm.ravel() / RING_MM)
    members = ring[:, None] == np.unique(ring[distance_mm.ravel() < distance_mm[0].min() - RING_MM])
    pixels = members.sum(axis=0)
    return np.sqrt(distance_mm.ravel() ** 2 @ members / pixels), members / pixels, pixels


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
        first, last = (
            float(np.quantile(part, HEALTHY_QUANTILE)) for part in (radii_mm[: gap.start + 1], radii_mm[gap.stop - 1 :])
        )
    if before.past_a_fork:
        first = min(first, WIDEST_TAPER * last)
    if before.is_side:
        return np.full(count, max(last, 0.3))
    return np.interp(np.arange(count), [gap.start / 2, (gap.stop + count) / 2], [first, last]).clip(min=0.3)


def _first_guess(
    sections: np.ndarray,
    distance_mm: np.ndarray,
    calcified: np.ndarray,
    calibration: Calibration,
    healthy_mm: np.ndarray,
) -> Tube:
    """Each section's radius from its median at each distance; at calcium, from the sections on either side."""
    background_hu = np.quantile(sections[:, distance_mm > distance_mm[0].min() - 0.6], 0.3, axis=1)
    background_hu = ndimage.median_filter(background_hu, 9, mode="nearest").clip(max=0.5 * calibration.blood_hu)
    rings_mm = np.arange(0, distance_mm[0].min() - 1, PIXEL_MM)
    seen = [np.median(sections[:, np.abs(distance_mm - each) <= PIXEL_MM / 2], axis=1) for each in rings_mm]
    shares = (np.transpose(seen) - background_hu[:, None]) / (calibration.blood_hu - background_hu[:, None])
    radii_mm = np.arange(0, rings_mm[-1], 0.05)
    misfit = ((shares[:, None] - disc(radii_mm[:, None], rings_mm, calibration.blur_mm)) ** 2).sum(axis=2)
    blood_hu = np.full(len(sections), calibration.blood_hu)
    clear = np.flatnonzero(~calcified | calcified.all())
    guess_mm = np.interp(np.arange(len(sections)), clear, radii_mm[misfit.argmin(axis=1)][clear])
    return Tube(guess_mm, healthy_mm, blood_hu, background_hu, calibration.blur_mm)


def _recentred(course: Course, across: np.ndarray, clutter: Clutter, calcified: np.ndarray) -> Course:
    """Towards each section's lumen as far as it is seen, and smoothly where it is not."""
    weights = 1 / (1 / clutter.shift_weights + CENTRE_SD_MM**2) + 0.3
    weights[calcified] *= CALCIFIED_TRUST
    wanted = course.points + np.einsum("na,nax->nx", clutter.shifts_mm.clip(-0.6, 0.6), across)
    bends = np.diff(np.eye(len(weights)), 2, axis=0) / BEND_SD_MM
    moves = np.linalg.solve(np.diag(weights) + bends.T @ bends, weights[:, None] * wanted) - course.points
    return replace(course, points=course.points + np.einsum("nay,ny,nax->nx", across, moves, across))
