"""The demo's picture: two arteries as each mask has them, on the same CT, with the decisions that follow."""

import math
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from ..evaluation.result import Result
from ..lumen.straightening import Frames
from ..settings import Position
from .courses import Courses
from .numbers import format_ffr
from .palette import DECISION_COLOURS
from .pane import Box
from .scan_views import Scan
from .tree_figures import VIEWS, bounds, draw_ffr, draw_ffr_scale

TITLE = "A mask can lose one lesion and paint over another. The CT shows both. On a phantom, not a patient."
HALF_SPAN_MM, HALF_WIDTH_MM = 14.0, 5.0
COLUMN_IN, ROW_IN, SCALE_IN, HEIGHT_IN = 4.15, 1.8, 0.85, 7.6
RING_MM = 7.0
WINDOW_HU = (-200.0, 950.0)  # wide enough to show a lumen inside calcium


def demo_figure(segmented: Result, mended: Result, truth: Result, sites_ras_mm: Sequence[Position]) -> Figure:
    """A column for each, all with their CTA. The truth's centreline sets the cuts through it."""
    stages = {"The network's segmentation": segmented, "Mended and refined along the CT": mended, "The truth": truth}
    assert truth.centrelines is not None
    view = VIEWS[0]
    box = bounds(view, truth.centrelines.prediction.points_ras_mm, margin_mm=4)
    figure = Figure(figsize=(COLUMN_IN * len(stages) + SCALE_IN, HEIGHT_IN))
    figure.suptitle(TITLE, y=0.985, fontsize=14, weight="bold")
    greys: dict[object, Patch] = {}
    for column, (title, result) in enumerate(stages.items()):
        left = 0.2 + COLUMN_IN * column
        assert result.centrelines is not None
        tree = figure.add_axes(_box(figure, left, 3.6, 3.85, 3.2))
        tree.set_axis_off()
        tree.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
        tree.set_title(f"{column + 1}. {title}", fontsize=12)
        used = draw_ffr(tree, view, result.centrelines.prediction)
        greys |= {each.get_label(): each for each in used}
        for row, site in enumerate(sites_ras_mm):
            tree.add_patch(Circle(tuple(view.of(site)[0, :2]), RING_MM, fill=False, color="black"))
            _draw_site(figure, left, 2.0 - ROW_IN * row, result, truth, site)
    scale = figure.add_axes(_box(figure, COLUMN_IN * len(stages) + 0.05, 3.8, 0.14, 2.8))
    draw_ffr_scale(figure, "FFR of the mask", cax=scale)
    figure.axes[0].legend(handles=list(greys.values()), loc="lower left", frameon=False, fontsize=9, borderpad=0)
    return figure


def _draw_site(figure: Figure, left_in: float, bottom_in: float, result: Result, truth: Result, site: Position) -> None:
    course, scan, ct = Courses(truth).through(site), Scan.of(result), result.flow.ct
    assert course is not None
    assert scan is not None
    assert ct is not None
    frames, scan = Frames.along(course.points_ras_mm), replace(scan, window=WINDOW_HU)
    at_mm = frames.distance_of(site)
    span_mm = (at_mm - HALF_SPAN_MM, at_mm + HALF_SPAN_MM)
    along = scan.draw_lengthwise(figure, _box(figure, left_in, bottom_in, 2.8, 1.0), frames, span_mm, HALF_WIDTH_MM)
    scan.draw_across(figure, _box(figure, left_in + 2.85, bottom_in, 1.0, 1.0), frames, at_mm, HALF_WIDTH_MM)
    artery = min(truth.flow.prediction.lesions, key=lambda each: math.dist(each.position_ras_mm, site)).territory
    own = result.flow.prediction.territories[artery]
    assert own.decision is not None
    if own.min_ffr is None:
        gap = min(result.breaks, key=lambda each: math.dist(each.position_ras_mm, site))
        why = f"A gap in the mask, which on the CT reads as {gap.ct}"
    else:
        why = f"FFR {format_ffr(own.min_ffr)} by the mask, and {format_ffr(ct.territories[artery].min_ffr)} by the CT"
    colour = DECISION_COLOURS[own.decision]
    along.text(0, 1.27, f"{artery}: {own.decision}", size=12, weight="bold", color=colour)
    along.text(0, 1.07, why, size=10)


def _box(figure: Figure, left_in: float, bottom_in: float, width_in: float, height_in: float) -> Box:
    across, up = figure.get_size_inches()
    return left_in / across, bottom_in / up, width_in / across, height_in / up
