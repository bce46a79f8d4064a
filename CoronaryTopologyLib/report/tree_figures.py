"""The whole tree, seen from outside. Like all our figures these use no pyplot, so they leave no global state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from ..evaluation.result import Centreline, Result
from ..evaluation.walks import named_points
from ..settings import ARTERIES, POSITIVE_FFR
from . import palette
from .findings import Finding
from .kinds import KINDS, marked
from .labels import FONT_PT, Labeller
from .numbers import ffr_name

MARGIN_MM = 13.0
LEAST_SIDE_MM = 80.0
"""So that a small tree's panel is still as wide as its title."""
FFR_SCALE = Normalize(palette.FFR_STOPS[0][0], palette.FFR_STOPS[-1][0])
FFR_COLOURS = LinearSegmentedColormap.from_list(
    "ffr", [(float(FFR_SCALE(ffr)), colour) for ffr, colour in palette.FFR_STOPS]
).with_extremes(bad=palette.UNPERFUSED_COLOUR)


@dataclass(frozen=True)
class View:
    title: str
    axes: tuple[tuple[int, int, int], ...]
    """In RAS: the picture's right, its top, and the way to the viewer."""

    def of(self, points_ras_mm: object) -> np.ndarray:
        return np.reshape(np.asarray(points_ras_mm, float), (-1, 3)) @ np.transpose(self.axes)


VIEWS = (
    View("From the front", ((-1, 0, 0), (0, 0, 1), (0, 1, 0))),
    View("From the patient's left", ((0, -1, 0), (0, 0, 1), (-1, 0, 0))),
)


def overlay_figure(result: Result, numbered: Sequence[Finding]) -> Figure:
    """Both trees, with junctions and findings."""
    assert result.centrelines is not None
    prediction, reference = result.centrelines.prediction, result.centrelines.reference
    figure = Figure(figsize=(10, 5), layout="constrained")
    marks = {key: [each.position_ras_mm for each in found] for key, found in marked(result).items() if found}
    handles = [Patch(color=palette.PREDICTION_COLOUR, label="Prediction")]
    if reference:
        handles.append(Patch(color=palette.REFERENCE_COLOUR, label="Reference"))
    panels, em_mm = _panels(figure, result)
    for view, axes in zip(VIEWS, panels, strict=True):
        if reference:
            _draw_tree(axes, view, reference, np.array([palette.REFERENCE_COLOUR]))
        _draw_tree(axes, view, prediction, np.array([palette.PREDICTION_COLOUR]), 0.4 if reference else 0.7)
        for key in reversed(marks):
            kind, (x, y, _) = KINDS[key], view.of(marks[key]).T
            axes.scatter(x, y, kind.area_pt2, kind.colour, marker=kind.symbol, edgecolors="white", label=kind.title)
        markers = view.of([position for group in marks.values() for position in group])[:, :2]
        labeller = Labeller(axes, em_mm, markers, view.of((reference or prediction).points_ras_mm)[::2, :2])
        for number, finding in enumerate(numbered, start=1):
            labeller.add(str(number), view.of(finding.position_ras_mm)[:, :2], "bold")
        _name_vessels(labeller, view, reference or prediction, result.flow.prediction.unsure_names, main_only=True)
    entries = handles + axes.get_legend_handles_labels()[0][::-1]
    figure.legend(handles=entries, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def ffr_figure(result: Result) -> Figure:
    """The prediction, coloured by FFR."""
    assert result.centrelines is not None
    tree = result.centrelines.prediction
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    panels, em_mm = _panels(figure, result)
    for view, axes in zip(VIEWS, panels, strict=True):
        greys = draw_ffr(axes, view, tree)
        labeller = Labeller(axes, em_mm, np.empty((0, 2)), view.of(tree.points_ras_mm)[::2, :2])
        _name_vessels(labeller, view, tree, result.flow.prediction.unsure_names, main_only=False)
    draw_ffr_scale(figure, ffr_name(result.flow.model), ax=panels, shrink=0.8)
    if greys:
        figure.legend(handles=greys, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def first_page_figure(result: Result, numbered: Sequence[Finding]) -> Figure:
    """Upright, to stand beside the table of segments. Like that table, it shows the CT's lumen once that is read."""
    assert result.centrelines is not None
    tree, title = result.centrelines.prediction, ffr_name(result.flow.model)
    if ct := tree.ct:
        radius_mm = [own if shown is None else shown for own, shown in zip(tree.radius_mm, ct.radius_mm, strict=True)]
        tree, title = replace(tree, radius_mm=radius_mm, ffr=ct.ffr), "FFR"
    figure = Figure(figsize=(4.2, 7.2), layout="constrained")
    panels, em_mm = _panels(figure, result, upright=True)
    for view, axes in zip(VIEWS, panels, strict=True):
        greys = draw_ffr(axes, view, tree)
        places = view.of([each.position_ras_mm for each in numbered])[:, :2]
        axes.scatter(places[:, 0], places[:, 1], 90, "none", edgecolors="black", linewidths=0.8)
        labeller = Labeller(axes, em_mm, places, view.of(tree.points_ras_mm)[::2, :2])
        for number, place in enumerate(places, start=1):
            labeller.add(str(number), place[None], "bold")
        _name_vessels(labeller, view, tree, result.flow.prediction.unsure_names, main_only=False)
    draw_ffr_scale(figure, title, ax=panels, location="bottom", shrink=0.8, aspect=30, pad=0.01)
    if greys:
        figure.legend(handles=greys, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def draw_ffr(axes: Axes, view: View, tree: Centreline) -> list[Patch]:
    """Returns the legend's entries for the greys that it used."""
    ffr = np.array(tree.ffr, float)
    greys = {
        "No flow": (np.isnan(ffr), palette.UNPERFUSED_COLOUR),
        "Too small to read": (~np.isnan(ffr) & ~np.array(tree.read, bool), palette.UNREAD_COLOUR),
    }
    colours = FFR_COLOURS(FFR_SCALE(ffr))
    for where, colour in greys.values():
        colours[where] = to_rgba(colour)
    _draw_tree(axes, view, tree, colours)
    return [Patch(color=colour, label=label) for label, (where, colour) in greys.items() if where.any()]


def draw_ffr_scale(figure: Figure, label: str, **placing: Any) -> None:
    bar = figure.colorbar(ScalarMappable(FFR_SCALE, FFR_COLOURS), label=label, extend="min", **placing)
    (bar.ax.axhline if bar.orientation == "vertical" else bar.ax.axvline)(POSITIVE_FFR, color="black")


def bounds(view: View, points_ras_mm: Sequence[object], margin_mm: float = MARGIN_MM) -> np.ndarray:
    """[low or high, x or y], in mm."""
    seen = view.of(points_ras_mm or [(0, 0, 0)])[:, :2]
    low, high = seen.min(axis=0), seen.max(axis=0)
    half = np.maximum((high - low) / 2 + margin_mm, LEAST_SIDE_MM / 2)
    return (low + high) / 2 + np.array([-half, half])


def _panels(figure: Figure, result: Result, *, upright: bool = False) -> tuple[list[Axes], float]:
    """A panel for each view, on one scale, and about how many mm a label is high on it."""
    assert result.centrelines is not None
    trees = result.centrelines
    points = trees.prediction.points_ras_mm + (trees.reference.points_ras_mm if trees.reference else [])
    boxes = [bounds(view, points) for view in VIEWS]
    widths_mm, heights_mm = np.transpose([high - low for low, high in boxes])
    if upright:
        panels, size_mm = (
            list(figure.subplots(len(VIEWS), height_ratios=heights_mm)),
            (widths_mm.max(), heights_mm.sum()),
        )
    else:
        panels, size_mm = (
            list(figure.subplots(1, len(VIEWS), width_ratios=widths_mm)),
            (widths_mm.sum(), heights_mm.max()),
        )
    for view, axes, box in zip(VIEWS, panels, boxes, strict=True):
        axes.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
        axes.set_title(view.title, fontsize=10, color="0.35", y=1)
        axes.set_axis_off()
    left, bottom = boxes[0][0] + 1
    panels[0].plot([left, left + 20], [bottom] * 2, color="0.35")
    panels[0].text(left, bottom + 1, "20 mm", color="0.35", fontsize=9, va="bottom")
    room_pt = 72 * (figure.get_size_inches() - 1)
    return panels, FONT_PT * max(size_mm / room_pt)


def _draw_tree(axes: Axes, view: View, tree: Centreline, colours: np.ndarray, scale: float = 1.0) -> None:
    """A disc of the vessel's own width at each point and halfway to its parent, the nearest drawn last."""
    nodes, parents = np.arange(len(tree.parent)), np.array(tree.parent, int)
    points = view.of(tree.points_ras_mm)
    points = np.concatenate([points, (points + points[np.where(parents < 0, nodes, parents)]) / 2])
    order = np.argsort(points[:, 2])
    of_node = np.tile(nodes, 2)[order]
    widths = 2 * scale * np.array(tree.radius_mm)[of_node]
    shades = colours if len(colours) == 1 else colours[of_node]
    discs = EllipseCollection(widths, widths, 0, units="xy", offsets=points[order, :2], offset_transform=axes.transData)
    discs.set(facecolor=shades, zorder=0.5)
    axes.add_collection(discs, autolim=False)


def _name_vessels(labeller: Labeller, view: View, tree: Centreline, unsure: Sequence[str], *, main_only: bool) -> None:
    points = view.of(tree.points_ras_mm)[:, :2]
    for name, nodes in named_points(tree).items():
        if name in ARTERIES or not main_only:
            _name(labeller, name + "?" * (name in unsure), points[nodes])


def _name(labeller: Labeller, name: str, own: np.ndarray) -> None:
    """Where the vessel stands clearest of the others, so that the name cannot be taken for theirs."""
    others = labeller.vessels[KDTree(own).query(labeller.vessels)[0] > 1]
    spots = own[len(own) // 3 :: len(own) // 20 + 1]
    clear_mm = np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1, initial=1e3)
    labeller.add(name, spots[np.argsort(-clear_mm)[:3]])
