"""Cuts through the CT along and across a vessel, with the mask's outline on them."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ..evaluation.result import Result
from ..lumen.straightening import Frames, values_at
from ..volumes.image import Image
from ..volumes.mask import Mask
from .palette import OUTLINE_COLOUR, ct_window

BARE_MASK_RANGE = (0.0, 1.6)


@dataclass(frozen=True, eq=False)
class Scan:
    """With no CTA, the mask itself is shown."""

    mask: Mask
    cta: Image | None
    window: tuple[float, float]

    @classmethod
    def of(cls, result: Result) -> "Scan | None":
        """None for a result that was read from a file, which holds no voxels."""
        if result.mask is None or result.centrelines is None:
            return None
        if result.cta is None:
            return cls(result.mask, None, BARE_MASK_RANGE)
        lumen_hu = values_at(result.cta, np.reshape(result.centrelines.prediction.points_ras_mm, (-1, 3)))
        return cls(result.mask, result.cta, ct_window(float(np.percentile(lumen_hu, 90)) if lumen_hu.size else 0))

    @property
    def caption(self) -> str:
        if self.cta is None:
            return "No CTA was given, so the pictures show the segmentation alone."
        black, white = self.window
        return f"The CT is shown from {black:.0f} to {white:.0f} HU, with the prediction's outline in yellow."

    def draw_lengthwise(self, axes: Axes, frames: Frames, span_mm: tuple[float, float], half_width_mm: float) -> None:
        """Flow runs from left to right, and x is the distance from the ostium."""
        along_mm, offsets_mm = frames.distance_mm, frames.offsets_mm(half_width_mm)
        along_mm = along_mm[(along_mm >= span_mm[0] - frames.step_mm) & (along_mm <= span_mm[1] + frames.step_mm)]
        self._draw(axes, along_mm, offsets_mm, frames.to_ras(along_mm, offsets_mm[:, None]))
        axes.set_xlim(span_mm)

    def draw_across(self, axes: Axes, frames: Frames, distance_mm: float, half_width_mm: float) -> None:
        offsets_mm = frames.offsets_mm(half_width_mm)
        self._draw(axes, offsets_mm, offsets_mm, frames.to_ras(distance_mm, offsets_mm, offsets_mm[:, None]))

    def _draw(self, axes: Axes, x_mm: np.ndarray, y_mm: np.ndarray, points_ras_mm: np.ndarray) -> None:
        inside = values_at(self.mask, points_ras_mm)
        half = (y_mm[1] - y_mm[0]) / 2
        axes.imshow(
            inside if self.cta is None else values_at(self.cta, points_ras_mm),
            "gray",
            vmin=self.window[0],
            vmax=self.window[1],
            origin="lower",
            interpolation="bilinear",
            extent=(x_mm[0] - half, x_mm[-1] + half, y_mm[0] - half, y_mm[-1] + half),
        )
        if inside.min() < 0.5 < inside.max():
            axes.contour(x_mm, y_mm, inside, [0.5], colors=OUTLINE_COLOUR, linewidths=0.5)
        axes.set_axis_off()
