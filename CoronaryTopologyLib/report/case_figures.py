"""One case's figures. They use no pyplot, so they need no display and leave no global state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure, FigureBase
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from ..anatomy.findings import Break, FalseJoin
from ..evaluation.result import Centreline, Centrelines, Junction, Result
from ..flow.findings import Lesion
from ..settings import ARTERIES, GREY_ZONE_FFR, POSITIVE_FFR
from . import palette
from .pullback import pullback
from .wording import findings

NUMBERED_FINDINGS = 12
HALO = [withStroke(linewidth=3, foreground="white")]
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


def overlay_figure(result: Result, trees: Centrelines) -> Figure:
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    draw_overlay(figure, result, trees)
    return figure


def ffr_figure(trees: Centrelines) -> Figure:
    figure = Figure(figsize=(10, 4.3), layout="constrained")
    draw_ffr(figure, trees)
    return figure


def draw_overlay(figure: FigureBase, result: Result, trees: Centrelines) -> None:
    """Both trees, with junctions and findings."""
    listed = findings(result)
    markers: list[tuple[str, str, str, int, Sequence[Junction | FalseJoin | Lesion | Break]]] = [
        ("Preserved junction", "preserved", "o", 30, [each for each in result.junctions if each.preserved]),
        ("Junction", "junction", "o", 30, [each for each in result.junctions if each.preserved is None]),
        ("Broken junction", "broken", "D", 50, [each for each in result.junctions if each.preserved is False]),
        ("False join", "false join", "s", 70, result.false_joins),
        ("Lesion", "lesion", "v", 110, result.flow.prediction.lesions),
        ("Break", "break", "X", 150, result.breaks),
    ]
    handles = [Patch(color=palette.PREDICTION_COLOUR, label="Prediction")]
    if trees.reference:
        handles.append(Patch(color=palette.REFERENCE_COLOUR, label="Reference"))
    for view, axes in zip(VIEWS, _view_axes(figure, trees), strict=True):
        if trees.reference:
            _draw_tree(axes, view, trees.reference, np.array([palette.REFERENCE_COLOUR]))
        _draw_tree(axes, view, trees.prediction, np.array([palette.PREDICTION_COLOUR]), 0.4 if trees.reference else 0.7)
        for label, colour, shape, size, places in markers:
            if places:
                x, y, _ = view.of([each.position_ras_mm for each in places]).T
                axes.scatter(x, y, size, palette.MARKER_COLOURS[colour], marker=shape, edgecolors="white", label=label)
        for number, finding in enumerate(listed[:NUMBERED_FINDINGS], start=1):
            _label(axes, view.of(finding.position_ras_mm)[0], str(number), (7, 6), "bold")
        _name_arteries(axes, view, trees.reference or trees.prediction)
    entries = handles + axes.get_legend_handles_labels()[0]
    figure.legend(handles=entries, loc="outside lower center", ncols=8, frameon=False, fontsize=9, columnspacing=1)


def draw_ffr(figure: FigureBase, trees: Centrelines) -> None:
    """The prediction, coloured by FFR."""
    panels = _view_axes(figure, trees)
    colours = FFR_COLOURS(FFR_SCALE(np.array(trees.prediction.ffr, float)))
    for view, axes in zip(VIEWS, panels, strict=True):
        _draw_tree(axes, view, trees.prediction, colours)
        _name_arteries(axes, view, trees.reference or trees.prediction)
    bar = figure.colorbar(ScalarMappable(FFR_SCALE, FFR_COLOURS), ax=panels, label="FFR", shrink=0.8, extend="min")
    bar.ax.axhline(POSITIVE_FFR, color="black")


def pullback_figure(trees: Centrelines) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(2, 3, sharex="col", sharey="row")
    lines = [
        ("Reference", trees.reference, palette.REFERENCE_COLOUR, 4),
        ("Prediction", trees.prediction, palette.PREDICTION_COLOUR, 1.3),
    ]
    for artery, (upper, lower) in zip(ARTERIES[1:], panels.T, strict=True):
        for label, tree, colour, width in lines:
            if tree:
                along = pullback(tree, artery)
                upper.plot(along.distance_mm, along.ffr, color=colour, linewidth=width, label=label)
                lower.plot(along.distance_mm, along.diameter_mm, color=colour, linewidth=width)
        upper.axhspan(GREY_ZONE_FFR, POSITIVE_FFR, color="0.9", zorder=0)
        upper.set_title(artery)
        lower.set_xlabel("From the ostium (mm)")
    for axes in panels.flat:
        axes.spines[["top", "right"]].set_visible(False)
    panels[0, 0].set(ylabel="FFR", ylim=(min(panels[0, 0].get_ylim()[0], 0.7), 1.02))
    panels[1, 0].set(ylabel="Diameter (mm)", ylim=(0, None))
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _view_axes(figure: FigureBase, trees: Centrelines) -> list[Axes]:
    """A panel for each view, on one scale."""
    points = trees.prediction.points_ras_mm + (trees.reference.points_ras_mm if trees.reference else [])
    seen = [view.of(points or [(0, 0, 0)]) for view in VIEWS]
    bounds = [(each.min(axis=0) - 9, each.max(axis=0) + 9) for each in seen]
    panels = list(figure.subplots(1, len(VIEWS), width_ratios=[(high - low)[0] for low, high in bounds]))
    for view, axes, (low, high) in zip(VIEWS, panels, bounds, strict=True):
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        axes.set_title(view.title, fontsize=10, color="0.35")
        axes.set_axis_off()
    corner = bounds[0][0] + 1
    panels[0].plot(corner[0] + np.array([0, 20]), [corner[1]] * 2, color="0.35")
    _label(panels[0], corner, "20 mm", (0, 3), "normal")
    return panels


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


def _name_arteries(axes: Axes, view: View, tree: Centreline) -> None:
    for artery, path in tree.main_paths.items():
        _label(axes, view.of(tree.points_ras_mm[path[2 * len(path) // 3]])[0], artery, (8, -12), "normal")


def _label(axes: Axes, point: np.ndarray, text: str, offset: tuple[int, int], weight: str) -> None:
    axes.annotate(text, (point[0], point[1]), offset, textcoords="offset points", weight=weight, path_effects=HALO)
