"""FFR at the places that the user has pinned. Each label follows the result."""

import math
from typing import Any

import slicer

from CoronaryTopologyLib.evaluation.result import Centreline
from CoronaryTopologyLib.report.numbers import format_ffr
from CoronaryTopologyLib.settings import Position

from ..scene import nodes
from ..scene.records import StoredResult
from .markers import style_points

KEY = "pins"
SAME_PIN_MM = 2.5


def toggle(stored: StoredResult, position: Position) -> None:
    """Pins it, or takes away the pin that is there."""
    pinned = stored.value(KEY, [])
    others = [each for each in pinned if math.dist(each, position) > SAME_PIN_MM]
    stored.set_value(KEY, others if others != pinned else [*pinned, position])
    draw(stored)


def clear(stored: StoredResult) -> None:
    stored.set_value(KEY, [])
    draw(stored)


def draw(stored: StoredResult) -> None:
    pinned, result = stored.value(KEY, []), stored.result
    if not (pinned and result.centrelines):
        nodes.remove(KEY)
        return
    node = nodes.obtain(KEY, "vtkMRMLMarkupsFiducialNode", "Pinned FFR", _style)
    calibrated = "calibrated " * (result.flow.model == "calibrated")
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        for position in pinned:
            node.AddControlPoint(position, f" {calibrated}{_reading(result.centrelines.prediction, position)}")


def _reading(line: Centreline, position: Position) -> str:
    points = line.points_ras_mm
    node = min(range(len(points)), key=lambda each: math.dist(points[each], position), default=None)
    if node is None or math.dist(points[node], position) > SAME_PIN_MM:
        return "not in the mask"
    if line.ffr[node] is None:
        return "cut off"
    if not line.read[node]:
        return "too thin to read"
    others = {"CT": line.ct and line.ct.ffr[node], "stent": line.stented_ffr and line.stented_ffr[node]}
    own = format_ffr(line.ffr[node])
    differing = [f"{whose} {format_ffr(ffr)}" for whose, ffr in others.items() if ffr and format_ffr(ffr) != own]
    return own + (f" ({', '.join(differing)})" if differing else "")


def _style(node: Any) -> None:
    style_points(node, "#FFFFFF", 1.8, labelled=True)
    node.SetLocked(True)
    node.GetDisplayNode().SetVisibility2D(False)  # it would cover the lumen
    text = node.GetDisplayNode().GetTextProperty()
    text.SetBackgroundColor(0, 0, 0)
    text.SetBackgroundOpacity(0.7)
