"""The demo's picture: one artery as each mask has it, on the same CT, with the decision that follows."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from ..evaluation.result import Result
from ..lumen.straightening import Frames
from ..settings import Position
from .courses import Courses
from .decisions import reading
from .headline import structure
from .palette import DECISION_COLOURS
from .scan_views import Scan
from .tree_figures import VIEWS, bounds, draw_ffr, draw_ffr_scale

TITLE = "A gap can hide the lesion that decides the case. On a synthetic phantom, not a patient."
HALF_SPAN_MM, HALF_WIDTH_MM = 14.0, 5.0
COLUMN_IN, SCALE_IN, HEIGHT_IN = 4.15, 0.85, 7.1
RING_MM = 7.0
LINE_LETTERS = 46


def demo_figure(segmented: Result, mended: Result, truth: Result, site_ras_mm: Position) -> Figure:
    """A column for each, all with their CTA. The truth's centreline sets the cuts through it."""
    stages = {"The network's segmentation": segmented, "Mended along the CT": mended, "The truth": truth}
    course = Courses(truth).through(site_ras_mm)
    assert course is not None
    assert truth.centrelines is not None
    frames = Frames.along(course.points_ras_mm)
    at_mm, view = frames.distance_of(site_ras_mm), VIEWS[0]
    box = bounds(view, truth.centrelines.prediction.points_ras_mm, margin_mm=4)
    figure = Figure(figsize=(COLUMN_IN * len(stages) + SCALE_IN, HEIGHT_IN))
    figure.suptitle(TITLE, y=0.985, fontsize=14, weight="bold")
    greys: dict[object, Patch] = {}
    for column, (title, result) in enumerate(stages.items()):
        scan, left = Scan.of(result), 0.2 + COLUMN_IN * column
        assert result.centrelines is not None
        assert scan is not None
        tree = _axes(figure, left, 2.9, 3.85, 3.4)
        tree.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
        tree.set_title(f"{column + 1}. {title}", fontsize=12)
        used = draw_ffr(tree, view, result.centrelines.prediction)
        greys |= {each.get_label(): each for each in used}
        tree.add_patch(Circle(tuple(view.of(site_ras_mm)[0, :2]), RING_MM, fill=False, color="black"))
        along = _axes(figure, left, 1.6, 2.8, 1.0)
        scan.draw_lengthwise(along, frames, (at_mm - HALF_SPAN_MM, at_mm + HALF_SPAN_MM), HALF_WIDTH_MM)
        along.set_title("The CT in the ring, with this mask's outline", fontsize=9, color="0.35", loc="left")
        scan.draw_across(_axes(figure, left + 2.85, 1.6, 1.0, 1.0), frames, at_mm, HALF_WIDTH_MM)
        _write_decision(_axes(figure, left, 0, 3.85, 1.45), result)
    scale = _axes(figure, COLUMN_IN * len(stages) + 0.05, 3.2, 0.14, 2.8)
    scale.set_axis_on()
    draw_ffr_scale(figure, "FFR", cax=scale)
    figure.axes[0].legend(handles=list(greys.values()), loc="lower left", frameon=False, fontsize=9, borderpad=0)
    return figure


def _axes(figure: Figure, left_in: float, bottom_in: float, width_in: float, height_in: float) -> Axes:
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left_in / across, bottom_in / up, width_in / across, height_in / up))
    axes.set_axis_off()
    return axes


def _write_decision(axes: Axes, result: Result) -> None:
    flow = result.flow.prediction
    assert flow.decision is not None
    number = "" if flow.decision == "indeterminate" else f": FFR {reading(flow)}"
    colour = DECISION_COLOURS[flow.decision]
    axes.text(0, 1, flow.decision.capitalize() + number, va="top", fontsize=13, weight="bold", color=colour)
    axes.text(0, 0.74, textwrap.fill(". ".join(structure(result)) + ".", LINE_LETTERS), va="top", fontsize=10.5)
