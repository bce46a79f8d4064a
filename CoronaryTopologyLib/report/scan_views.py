"""Cuts through the CT along and across a vessel, with the mask's outline on them."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from ..evaluation.result import Result
from ..lumen.straightening import Frames, values_at
from ..volumes.image import Image
from ..volumes.mask import Mask
from .courses import Course
from .palette import CT_OUTLINE_COLOUR, OUTLINE_COLOUR, ct_window
from .pane import Box, Pane

BARE_MASK_RANGE = (0.0, 1.6)
SAME_SECTION_MM = 1.0
CT_OUTLINE = {"color": CT_OUTLINE_COLOUR, "linewidth": 0.7, "dashes": (4, 1.5)}


@dataclass(frozen=True, eq=False)
class Scan:
    """With no CTA, the mask itself is shown."""

    mask: Mask
    cta: Image | None
    window: tuple[float, float]
    course: Course | None = None
    """The vessel whose lumen on the CT is outlined too."""

    @classmethod
    def of(cls, result: Result) -> "Scan | None":
        """None for a result that was read from a file, which holds no voxels."""
        if result.mask is None or result.centrelines is None:
            return None
        if result.cta is None:
            return cls(result.mask, None, BARE_MASK_RANGE)
        lumen_hu = values_at(result.cta, np.reshape(result.centrelines.prediction.points_ras_mm, (-1, 3)))
        return cls(result.mask, result.cta, ct_window(float(np.percentile(lumen_hu, 90)) if lumen_hu.size else 0))

    def along(self, course: Course) -> "Scan":
        return replace(self, course=course)

    @property
    def caption(self) -> str:
        if self.cta is None:
            return "No CTA was given, so the pictures show the segmentation alone."
        black, white = self.window
        return f"The CT is shown from {black:.0f} to {white:.0f} HU, with the prediction's outline in yellow."

    def draw_lengthwise(
        self, figure: Figure, box: Box, frames: Frames, span_mm: tuple[float, float], half_width_mm: float
    ) -> Pane:
        """Flow runs from left to right, and x is the distance from the ostium."""
        pane = Pane(figure, box, span_mm, half_width_mm)
        along_mm, offsets_mm = frames.distance_mm, frames.offsets_mm(half_width_mm)
        along_mm = along_mm[(along_mm >= span_mm[0] - frames.step_mm) & (along_mm <= span_mm[1] + frames.step_mm)]
        self._draw(pane, along_mm, offsets_mm, frames.to_ras(along_mm, offsets_mm[:, None]))
        if (discs := self._discs(frames)) is not None:
            at_mm, x_mm, y_mm, radius_mm = discs
            chord_mm = np.sqrt(np.where(radius_mm >= np.abs(y_mm), radius_mm**2 - y_mm**2, np.nan))
            for side in (-1, 1):
                pane.line(at_mm, x_mm + side * chord_mm, **CT_OUTLINE)
        return pane

    def draw_across(self, figure: Figure, box: Box, frames: Frames, distance_mm: float, half_width_mm: float) -> Pane:
        pane = Pane(figure, box, (-half_width_mm, half_width_mm), half_width_mm)
        offsets_mm = frames.offsets_mm(half_width_mm)
        self._draw(pane, offsets_mm, offsets_mm, frames.to_ras(distance_mm, offsets_mm, offsets_mm[:, None]))
        if (discs := self._discs(frames)) is not None:
            at_mm, x_mm, y_mm, radius_mm = discs[:, np.abs(discs[0] - distance_mm).argmin()]
            if abs(at_mm - distance_mm) <= SAME_SECTION_MM and radius_mm > 0:
                angles = np.linspace(0, 2 * np.pi, 49)
                pane.line(x_mm + radius_mm * np.cos(angles), y_mm + radius_mm * np.sin(angles), **CT_OUTLINE)
        return pane

    def _discs(self, frames: Frames) -> np.ndarray | None:
        """(4, N): how far along each section of the CT's lumen lies, its centre in that frame, and its radius."""
        if self.course is None or (lumen := self.course.ct) is None:
            return None
        at_mm = frames.distances_of(self.course.points_ras_mm)
        at = np.rint(at_mm / frames.step_mm).astype(int)
        offsets = lumen.centres_ras_mm - frames.centres_ras_mm[at]
        x_mm, y_mm = ((offsets * axis[at]).sum(axis=1) for axis in (frames.normals, frames.binormals))
        return np.array([at_mm, x_mm, y_mm, lumen.diameter_mm / 2])

    def _draw(self, pane: Pane, x_mm: np.ndarray, y_mm: np.ndarray, points_ras_mm: np.ndarray) -> None:
        inside = values_at(self.mask, points_ras_mm)
        pane.show(x_mm, y_mm, inside if self.cta is None else values_at(self.cta, points_ras_mm), self.window)
        pane.contour(x_mm, y_mm, inside, 0.5, color=OUTLINE_COLOUR, linewidth=0.5)
