"""The likeliest course of a vessel between its two stumps."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicHermiteSpline

from ..volumes.image import Image
from .calibration import Calibration
from .lines import arc_mm, at_arc, evenly, frames, planes, unit
from .sampling import sample

STEP_MM = 0.5
BENT_TIP_MM = 1.0  # thinning bends a centreline as it nears a cut face
HEADING_MM = 2.5
PIXEL_MM = 0.3
STIFFNESS = 0.9
"""What a mm of path costs at 45° to the guess, where a mm of full lumen gains 1. It keeps a path off a vein."""


@dataclass(frozen=True, eq=False)
class Stump:
    """A mask's centreline on one side of a gap, from its end at the gap backwards."""

    points_ras_mm: np.ndarray
    radius_mm: float
    """The mask's, clear of any narrowing."""
    is_side: bool = False
    """The end lies in the middle of a vessel, so the gap is at the origin of a branch."""
    past_a_fork: bool = False
    """Then some of it may be a wider vessel than the one in the gap."""

    @property
    def steady(self) -> np.ndarray:
        """The points, evenly spaced, without the bent tip."""
        length_mm = arc_mm(self.points_ras_mm)[-1]
        first_mm = 0 if self.is_side else min(BENT_TIP_MM, length_mm / 3)
        return at_arc(self.points_ras_mm, np.arange(first_mm, length_mm + 1e-6, STEP_MM))

    @property
    def heading(self) -> np.ndarray | None:
        """The unit vector in which the vessel enters the gap, if the stump shows one."""
        points = self.steady[: round(HEADING_MM / STEP_MM) + 1]
        return None if self.is_side or len(points) < 3 else unit(points[0] - points[-1])


@dataclass(frozen=True, eq=False)
class Course:
    """N points about STEP_MM apart, through both stumps and the gap."""

    points: np.ndarray
    gap: slice

    @classmethod
    def through(cls, before: Stump, across: np.ndarray, after: Stump) -> "Course":
        first, last = before.steady[:0:-1], after.steady[1:]
        across = evenly(across, STEP_MM)
        points = np.vstack([first, across, last])
        points[1:-1] = ndimage.gaussian_filter1d(points, 1, axis=0, mode="nearest")[1:-1]
        return cls(points, slice(len(first), len(first) + len(across)))

    def moved(self, shifts: np.ndarray) -> "Course":
        """With its points moved, and evenly spaced across the gap again."""
        first, across, last = np.split(self.points + shifts, [self.gap.start, self.gap.stop])
        across = evenly(across, STEP_MM)
        return Course(np.vstack([first, across, last]), slice(len(first), len(first) + len(across)))


def curve_between(before: Stump, after: Stump) -> np.ndarray:
    """The smooth curve that leaves one stump and enters the other as they point."""
    start, end = before.steady[0], after.steady[0]
    chord, length_mm = end - start, np.linalg.norm(end - start)
    leaving = chord if before.heading is None else before.heading * length_mm
    entering = chord if after.heading is None else -after.heading * length_mm
    return CubicHermiteSpline([0, 1], [start, end], [leaving, entering])(np.linspace(0, 1, 50))


def brightest_way(cta: Image, calibration: Calibration, guess: np.ndarray, radii_mm: tuple[float, float]) -> np.ndarray:
    """The way from one end of `guess` to the other that keeps best to a ridge of blood, and strays least."""
    guess = evenly(guess, STEP_MM)
    span = round(max(min(radii_mm), 2 * calibration.blur_mm) / PIXEL_MM)
    half = round(min(1.0 + 0.2 * arc_mm(guess)[-1], 4.5) / PIXEL_MM)
    places = planes(guess, frames(guess), np.arange(-half - span, half + span + 1) * PIXEL_MM)
    gain = _ridges(np.nan_to_num(sample(cta, places)), calibration, span, max(radii_mm))
    places, steps = places[:, span:-span, span:-span], np.arange(2 * half + 1)
    toll = STIFFNESS * ((steps[:, None] - steps) * PIXEL_MM / STEP_MM) ** 2
    best = [-toll[half][:, None] - toll[half]]
    for section in gain[1:-1]:
        reached = (best[-1][:, None, :] + section[:, None, :] - toll[:, :, None]).max(axis=0)
        best.append((reached[:, :, None] - toll).max(axis=1))
    way, row, column = guess.copy(), half, half
    for n in range(len(guess) - 2, 0, -1):
        scores = best[n - 1] + gain[n] - toll[row][:, None] - toll[column]
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        way[n] = places[n, row, column]
    return guess + ndimage.gaussian_filter1d(way - guess, 1.5, axis=0, mode="constant") * _pinned(len(guess))


def _pinned(count: int) -> np.ndarray:
    return np.r_[0, np.ones(count - 2), 0][:, None]


def _ridges(sections: np.ndarray, calibration: Calibration, span: int, radius_mm: float) -> np.ndarray:
    """From 0 to 1, how much each pixel stands above those `span` pixels to either side, in every direction."""
    values = ndimage.gaussian_filter(sections.clip(min=-100), 1.0)
    size, slant = values.shape[1] - 2 * span, round(span / np.sqrt(2))

    def moved(rows: int, columns: int) -> np.ndarray:
        return values[:, span + rows : span + rows + size, span + columns : span + columns + size]

    steps = ((span, 0), (0, span), (slant, slant), (slant, -slant))
    height = moved(0, 0) - np.max([moved(a, b) + moved(-a, -b) for a, b in steps], axis=0) / 2
    spots = ndimage.uniform_filter(sections, (1, 3, 3))[:, span:-span, span:-span]
    calcium = ndimage.maximum_filter(spots > calibration.brightest_hu(radius_mm), (5, 7, 7))
    return np.where(calcium, 0, np.sqrt((height / (0.5 * calibration.blood_hu)).clip(0, 1)))
