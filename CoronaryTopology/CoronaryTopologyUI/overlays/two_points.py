"""The two clicks between which the user wants a vessel."""

from collections.abc import Callable

import qt
import slicer

from CoronaryTopologyLib.report.palette import rgb
from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.grid import as_position

from ..scene import nodes
from ..scene.sources import Source
from . import preview, straightened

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


def placed() -> tuple[Position, Position]:
    """In the frame's own coordinates."""
    own, world = (slicer.util.arrayFromMarkupsControlPoints(nodes.find(KEY), world) for world in (False, True))
    first, second = (
        as_position(point if centre is None else centre)
        for point, centre in zip(own, map(straightened.in_patient, world), strict=True)
    )
    return first, second


def stop_placing() -> None:
    if is_placing():
        slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()
        nodes.remove(KEY)
