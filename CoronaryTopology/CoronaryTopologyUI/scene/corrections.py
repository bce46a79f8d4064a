"""The user's corrections of the anatomy are points in the scene. A point's label says what it is."""

from typing import Any

from CoronaryTopologyLib.names import BRANCHES
from CoronaryTopologyLib.settings import ARTERIES, Position
from CoronaryTopologyLib.volumes.grid import as_position

from . import nodes
from .sources import Source

KEY = "corrections"
OSTIA = {"Left ostium": "left", "Right ostium": "right"}
NAMES: dict[str, tuple[str, str]] = {
    **{artery: ("artery_names", artery) for artery in ARTERIES},
    **{f"Branch: {branch}": ("branch_names", branch) for branch in BRANCHES},
}
"""The setting that a label adds to, and the name that it gives."""
LABELS = (*OSTIA, *NAMES)
FRAME_ROLE = "CoronaryTopology.frame"
Point = tuple[str, Position, str]
"""Its label, its position and its description."""


def as_settings(frame: Source | None) -> dict[str, Any]:
    """As JSON values. The corrections of one case do not apply to another."""
    node = nodes.find(KEY)
    if not (node and frame and node.GetNodeReference(FRAME_ROLE) is frame.node):
        return {}
    settings: dict[str, Any] = {}
    for label, position, description in placed_points(node):
        if description == found_at(position):
            continue
        if label in OSTIA:
            settings[f"{OSTIA[label]}_ostium_ras_mm"] = list(position)
        elif label in NAMES:  # the user may have typed another in the Markups module
            setting, name = NAMES[label]
            settings.setdefault(setting, []).append([name, list(position)])
    return settings


def hand_over(frame: Source, copy: Source) -> None:
    node = nodes.find(KEY)
    if node and node.GetNodeReference(FRAME_ROLE) is frame.node:
        node.SetNodeReferenceID(FRAME_ROLE, copy.node.GetID())


def placed_points(node: Any) -> list[Point]:
    return [
        (
            node.GetNthControlPointLabel(number),
            as_position(node.GetNthControlPointPosition(number)),
            node.GetNthControlPointDescription(number),
        )
        for number in range(node.GetNumberOfControlPoints())
        if node.GetNthControlPointPositionStatus(number) == node.PositionDefined
    ]


def found_at(position: Position) -> str:
    """A point that still lies where its description says has not been dragged."""
    return "Found at {:.2f}, {:.2f}, {:.2f}".format(*position)
