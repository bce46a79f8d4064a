"""A picture in mm on a figure. An Axes would do, but takes longer to make than all that is drawn on it."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox, BboxTransform, BboxTransformTo, TransformedBbox
from numpy.typing import ArrayLike

Box = tuple[float, float, float, float]
"""Left, bottom, width and height, as shares of the figure."""


class Pane:
    """As large as fits in the middle of `box`. It shows `x_mm` from left to right, and ±`half_height_mm`."""

    def __init__(self, figure: Figure, box: Box, x_mm: tuple[float, float], half_height_mm: float) -> None:
        shown, room = Bbox.from_extents(x_mm[0], -half_height_mm, x_mm[1], half_height_mm), Bbox.from_bounds(*box)
        width_in, height_in = figure.get_size_inches()
        fitted = room.shrunk_to_aspect(shown.height / shown.width, fig_aspect=height_in / width_in).anchored("C", room)
        self.figure, self.frame = figure, TransformedBbox(fitted, figure.transFigure)
        self.from_mm = BboxTransform(shown, self.frame)

    def show(self, x_mm: np.ndarray, y_mm: np.ndarray, values: np.ndarray, window: tuple[float, float]) -> None:
        """[y, x] values of square pixels, in grey."""
        half = (y_mm[1] - y_mm[0]) / 2
        extent = Bbox.from_extents(x_mm[0] - half, y_mm[0] - half, x_mm[-1] + half, y_mm[-1] + half)
        image = BboxImage(
            TransformedBbox(extent, self.from_mm),
            cmap="gray",
            norm=Normalize(*window),
            origin="lower",
            interpolation="bilinear",
            clip_box=self.frame,
        )
        image.set_data(values)
        self.figure.add_artist(image)

    def contour(self, x_mm: np.ndarray, y_mm: np.ndarray, values: np.ndarray, level: float, **style: Any) -> None:
        if values.min() < level < values.max():
            loops: Any = contour_generator(x_mm, y_mm, values, line_type="Separate").lines(level)
            self.line(*np.vstack([np.vstack([each, [np.nan] * 2]) for each in loops]).T, **style)

    def line(self, x_mm: ArrayLike, y_mm: ArrayLike, **style: Any) -> None:
        self.figure.add_artist(Line2D(x_mm, y_mm, transform=self.from_mm, clip_box=self.frame, **style))

    def text(self, across: float, up: float, text: str, **style: Any) -> None:
        """At shares of the pane's width and height."""
        self.figure.add_artist(Text(across, up, text, transform=BboxTransformTo(self.frame), **style))
