"""The likeliest course of a vessel between its two stumps."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.lines import arc_mm, at_arc, evenly, unit

STEP_MM = 0.5
BENT_TIP_MM = 1.0  # thinning bends a centreline as it nears a cut face
HEADING_MM = 2.5


@dataclass(frozen=True, eq=False)
class Stump:
    """A mask's centreline on one side of a gap, from its end at the gap backwards."""

    points_ras_mm: np.ndarray
    radius_mm: float
    """The mask's, clear of any narrowing."""
    is_side: bool = False
    """The end lies in the middle of a vessel, so the gap is at the origin of a branch."""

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
    from scipy.interpolate import CubicHermiteSpline  # slow to load, and only a gap on a CT needs it

    start, end = before.steady[0], after.steady[0]
    chord, length_mm = end - start, np.linalg.norm(end - start)
    leaving = chord if before.heading is None else before.heading * length_mm
    entering = chord if after.heading is None else -after.heading * length_mm
    return CubicHermiteSpline([0, 1], [start, end], [leaving, entering])(np.linspace(0, 1, 50))
