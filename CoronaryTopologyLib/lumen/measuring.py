"""Measuring the lumen along a course, which is moved on to the lumen first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..geometry.lines import frames
from ..volumes.image import Image
from .calcium import BRIGHTER_THAN_BLOOD, Calcium
from .calibration import Calibration
from .course import Course
from .network import DARKEST_HU, FROM_AXIS_MM, OFFSETS_MM, PIXEL_MM, Lumen, see_lumen
from .sampling import sample, sample_planes

MOST_MOVES, CENTRED_MM = 3, 0.4
OCCLUSION_SECTIONS = 7
SURROUND_MM = (1.0, 2.0)  # beyond the healthy lumen


@dataclass(frozen=True, eq=False)
class Measurement:
    """For the N sections of `course`, each of M×M pixels."""

    course: Course
    sections: np.ndarray
    lumen: Lumen
    calibration: Calibration
    borrowed: bool = False
    """The course runs through a neighbour of the artery."""

    @property
    def closed_odds(self) -> float:
        """The log odds that the lumen is closed somewhere in the gap."""
        return float(self.lumen.closed_odds[self.course.gap].max())

    @property
    def occluded_odds(self) -> float:
        """The log odds that it is closed for 3 mm. Over a shorter way, a tight throat or calcium looks the same."""
        return float(ndimage.uniform_filter1d(self.lumen.closed_odds, OCCLUSION_SECTIONS)[self.course.gap].max())

    @cached_property
    def closed(self) -> np.ndarray:
        """Marks the sections with no lumen, from the first to the last: what is bright between is no way through."""
        closed = np.zeros(len(self.sections), bool)
        closed[self.course.gap] = self.lumen.closed_odds[self.course.gap] > 0
        return np.maximum.accumulate(closed) & np.maximum.accumulate(closed[::-1])[::-1]

    @cached_property
    def calcium(self) -> Calcium:
        least_hu = BRIGHTER_THAN_BLOOD * self.calibration.blood_hu + 4 * self.noise_hu
        return Calcium(self.sections, self.lumen.healthy_mm, self.course.gap, least_hu)

    @cached_property
    def axis_hu(self) -> np.ndarray:
        return self.sections[:, FROM_AXIS_MM < PIXEL_MM].mean(axis=1)

    @cached_property
    def background_hu(self) -> float:
        beyond_mm = FROM_AXIS_MM - self.lumen.healthy_mm[:, None, None]
        return float(np.median(self.sections[(beyond_mm > SURROUND_MM[0]) & (beyond_mm < SURROUND_MM[1])]))

    @cached_property
    def noise_hu(self) -> float:
        """Of a mean over a spot the size of the blur. Tissues run on from section to section, and noise does not."""
        spots = ndimage.gaussian_filter(self.sections, self.calibration.blur_mm / PIXEL_MM, axes=(1, 2))
        spots = spots[:, 2:-2:2, 2:-2:2]
        changes = np.abs(spots[4:] - 2 * spots[2:-2] + spots[:-4]) / np.sqrt(6)
        return float(np.quantile(changes, 0.4) / 0.524)  # that quantile of a normal's size


def measure(cta: Image, calibration: Calibration, course: Course) -> Measurement | None:
    """None if the scan does not cover the gap."""
    if (covered := _covered(cta, course)) is None:
        return None
    course = covered
    for moves in range(MOST_MOVES + 1):
        sections, lumen, shifts = look(cta, calibration, course.points, course.gap, turns=2 if moves else 1)
        if moves == MOST_MOVES or (moves and np.linalg.norm(shifts[course.gap], axis=1).max() < CENTRED_MM):
            break
        course = course.moved(shifts)
    return Measurement(Course(course.points + shifts, course.gap), sections, lumen, calibration)


def look(
    cta: Image, calibration: Calibration, points: np.ndarray, gap: slice, turns: int = 1
) -> tuple[np.ndarray, Lumen, np.ndarray]:
    """The sections at N points, the lumen in them, and the (N, 3) steps from the points to its middle."""
    across = frames(points)
    sections = sample_planes(cta, points, across, OFFSETS_MM).clip(min=DARKEST_HU)
    lumen = see_lumen(sections, gap, calibration, turns=turns)
    shifts = np.einsum("na,nax->nx", lumen.shifts_mm, across)
    return sections, lumen, ndimage.gaussian_filter1d(shifts, 1, axis=0, mode="nearest")


def _covered(cta: Image, course: Course) -> Course | None:
    """The course as far as the scan holds it."""
    outside = np.flatnonzero(np.isnan(sample(cta, course.points)))
    first = outside[outside < course.gap.stop].max(initial=-1) + 1
    last = outside[outside >= course.gap.stop].min(initial=len(course.points))
    if first > course.gap.start or last - first < 6:
        return None
    return Course(course.points[first:last], slice(course.gap.start - first, course.gap.stop - first))
