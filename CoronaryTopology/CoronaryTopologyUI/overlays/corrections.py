"""The points with which the user corrects the anatomy. A point's label says what it is: an ostium or an artery."""

from functools import partial
from typing import Any

import slicer

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.settings import ARTERIES, Position
from CoronaryTopologyLib.volumes.grid import as_position

from ..scene.sources import Source
from . import nodes
from .markers import style_points

KEY = "corrections"
OSTIA = {"Left ostium": "left", "Right ostium": "right"}
LABELS = (*ARTERIES, *OSTIA)
FRAME_ROLE = "CoronaryTopology.frame"


def as_settings(frame: Source | None) -> dict[str, Any]:
    """As JSON values. The corrections of one case do not apply to another."""
    node = nodes.find(KEY)
    if not (node and frame and node.GetNodeReference(FRAME_ROLE) is frame.node):
        return {}
    settings: dict[str, Any] = {}
    for number in range(node.GetNumberOfControlPoints()):
        label, position = node.GetNthControlPointLabel(number), as_position(node.GetNthControlPointPosition(number))
        placed = node.GetNthControlPointPositionStatus(number) == node.PositionDefined
        if not placed or node.GetNthControlPointDescription(number) == _found_at(position):
            continue
        if label in OSTIA:
            settings[f"{OSTIA[label]}_ostium_ras_mm"] = list(position)
        else:
            settings.setdefault("artery_names", []).append([label, list(position)])
    return settings


def draw(result: Result, frame: Source) -> None:
    """The user's points, and the ostia that were found where the user has set none."""
    style = partial(style_points, colour="#ffffff", size_mm=4.5, labelled=True)
    node = nodes.obtain(KEY, "vtkMRMLMarkupsFiducialNode", "Coronary ostia and names", style)
    same_case = node.GetNodeReference(FRAME_ROLE) is frame.node
    kept = as_settings(frame) if same_case else vars(result.settings)
    found = (result.flow.reference or result.flow.prediction).ostia_ras_mm
    with slicer.util.NodeModify(node):
        node.SetNodeReferenceID(FRAME_ROLE, frame.node.GetID())
        node.RemoveAllControlPoints()
        for label, side in OSTIA.items():
            if position := kept.get(f"{side}_ostium_ras_mm"):
                node.AddControlPoint(position, label)
            elif position := getattr(found, side):
                node.SetNthControlPointDescription(node.AddControlPoint(position, label), _found_at(position))
        for artery, position in kept.get("artery_names", ()):
            node.AddControlPoint(position, artery)


def start_placing(label: str) -> None:
    """The user's next click in a view adds a point with this label."""
    node, markups = nodes.find(KEY), slicer.modules.markups.logic()
    node.SetControlPointLabelFormat(label)
    markups.SetActiveList(node)
    markups.StartPlaceMode(False)


def clear() -> None:
    nodes.find(KEY).RemoveAllControlPoints()


def _found_at(position: Position) -> str:
    """A point that still lies where its description says has not been dragged."""
    return "Found at {:.2f}, {:.2f}, {:.2f}".format(*position)
