"""The two clicks between which the user wants a vessel."""

from collections.abc import Callable
from typing import Any

import numpy as np
import qt
import slicer

from CoronaryTopologyLib.report.palette import rgb
from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.grid import as_position

from ..scene import nodes
from ..scene.sources import Source
from . import preview

KEY = "two points"


def start_placing(frame: Source, when_placed: Callable[[], None]) -> None:
    node = nodes.obtain(KEY, "vtkMRMLMarkupsLineNode", "Points to join")
    node.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
    node.GetDisplayNode().SetSelectedColor(rgb(preview.COLOUR))
    node.GetDisplayNode().SetPropertiesLabelVisibility(False)

    def on_point(line: slicer.vtkMRMLMarkupsLineNode, event: str) -> None:
        if line.GetNumberOfDefinedControlPoints() == 2:
            qt.QTimer.singleShot(0, when_placed)  # the view is still handling the click

    node.AddObserver(node.PointPositionDefinedEvent, on_point)
    nodes.place_in(node)


def is_placing() -> bool:
    return nodes.find(KEY) is not None


def placed(node: Any, in_patient: Callable[[np.ndarray], Position | None]) -> list[Position]:
    """In the coordinates of the node's parent. A click in the straightened views means the vessel's centre there."""
    own, world = (slicer.util.arrayFromMarkupsControlPoints(node, world) for world in (False, True))
    defined = [n for n in range(len(own)) if node.GetNthControlPointPositionStatus(n) == node.PositionDefined]
    return [in_patient(world[number]) or as_position(own[number]) for number in defined]


def stop_placing() -> None:
    if is_placing():
        nodes.stop_placing()
        nodes.remove(KEY)
