"""The points with which the user corrects the anatomy."""

from functools import partial
from typing import Any

import slicer

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.grid import as_position

from ..scene import nodes
from ..scene.corrections import FRAME_ROLE, KEY, NAMES, OSTIA, Point, as_settings, found_at, placed_points
from ..scene.sources import Source
from .markers import style_points


def draw(result: Result, frame: Source, kept: dict[str, Any] | None = None) -> None:
    """The user's points, or those `kept` as settings; and the ostia that were found where the user has set none."""
    style = partial(style_points, colour="#ffffff", size_mm=4.5, labelled=False)
    node = nodes.obtain(KEY, "vtkMRMLMarkupsFiducialNode", "Coronary ostia and names", style)
    same_case = node.GetNodeReference(FRAME_ROLE) is frame.node
    if kept is None:
        kept = as_settings(frame) if same_case else vars(result.settings)
    found = (result.flow.reference or result.flow.prediction).ostia_ras_mm
    points: list[Point] = []
    for label, side in OSTIA.items():
        if position := kept.get(f"{side}_ostium_ras_mm"):
            points.append((label, as_position(position), ""))
        elif position := getattr(found, side):
            points.append((label, as_position(position), found_at(position)))
    labels = {meaning: label for label, meaning in NAMES.items()}
    for setting in dict.fromkeys(setting for setting, _ in labels):
        points += [(labels[setting, name], as_position(position), "") for name, position in kept.get(setting, ())]
    if same_case and set(map(_meaning, points)) == set(map(_meaning, placed_points(node))):
        return  # the user may be dragging one
    with slicer.util.NodeModify(node):
        node.SetNodeReferenceID(FRAME_ROLE, frame.node.GetID())
        node.RemoveAllControlPoints()
        for label, position, description in points:
            node.SetNthControlPointDescription(node.AddControlPoint(position, label), description)


def _meaning(point: Point) -> tuple[str, Position, bool]:
    label, position, description = point
    return label, position, description == found_at(position)


def start_placing(label: str) -> None:
    """The user's next click in a view adds a point with this label."""
    node = nodes.find(KEY)
    node.SetControlPointLabelFormat(label)
    nodes.place_in(node)


def show_labels(shown: bool) -> None:
    """The two ostia lie so close that their labels cover each other and the left main."""
    if node := nodes.find(KEY):
        node.GetDisplayNode().SetPointLabelsVisibility(shown)


def clear() -> None:
    nodes.find(KEY).RemoveAllControlPoints()
