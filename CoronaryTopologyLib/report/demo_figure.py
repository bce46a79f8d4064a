"""The demo's picture: the whole job at a glance."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from ..evaluation.result import Result
from ..volumes.image import Image
from ..volumes.mask import Mask
from .case_figures import draw_ffr, draw_overlay
from .palette import MARKER_COLOURS
from .wording import headline

WINDOW_HU = (-250, 650)


def demo_figure(result: Result, cta: Image, prediction: Mask) -> Figure:
    assert result.centrelines is not None
    figure = Figure(figsize=(12, 8), layout="constrained")
    figure.suptitle(textwrap.fill(f"On a synthetic phantom, not a patient. {headline(result)}", 125))
    cells = figure.add_gridspec(2, 2, width_ratios=(1, 2.3))
    left, upper, lower = (figure.add_subfigure(cell) for cell in (cells[:, 0], cells[0, 1], cells[1, 1]))
    draw_overlay(upper, result, result.centrelines)
    draw_ffr(lower, result.centrelines)
    heights = np.sort(prediction.voxels.indices[:, 2])
    segmented = prediction.to_array()
    for axes, quantile in zip(left.subplots(2, 1), (0.92, 0.45), strict=True):
        plane = heights[int(quantile * len(heights))]
        axes.imshow(cta.values[:, :, plane].T, "gray", vmin=WINDOW_HU[0], vmax=WINDOW_HU[1], origin="lower")
        axes.contour(segmented[:, :, plane].T, [0.5], colors=MARKER_COLOURS["broken"], linewidths=1)
        axes.set_title("An axial slice, with the segmentation", fontsize=10, color="0.35")
        axes.set_axis_off()
    return figure
