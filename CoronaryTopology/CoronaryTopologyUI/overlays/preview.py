"""The voxels that a mend or a fit would add or take away, shown until the user applies or discards them."""

import slicer

from CoronaryTopologyLib.report.palette import rgb

from ..child.packed import Packed
from ..child.snapshot import Snapshot
from ..scene import nodes, volumes
from ..scene.sources import Source

ADDED, REMOVED = "proposed mend", "proposed removal"
COLOUR = "#FF4DD8"
COLOURS = {ADDED: COLOUR, REMOVED: "#FF7A1A"}


def draw(key: str, voxels: Snapshot, frame: Source) -> None:
    nodes.remove(key)
    node = nodes.obtain(key, "vtkMRMLSegmentationNode", key.capitalize())
    volumes.add_segments(node, voxels, {key.capitalize(): rgb(COLOURS[key])})
    node.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
    node.GetDisplayNode().SetOpacity2DFill(0.15)  # the CT behind it is what the user judges it by
    node.GetSegmentation().SetConversionParameter(
        slicer.vtkBinaryLabelmapToClosedSurfaceConversionRule.GetSmoothingFactorParameterName(), "0"
    )
    node.CreateClosedSurfaceRepresentation()


def packed(frame: Source, key: str) -> Packed | None:
    node = nodes.find(key)
    return Source(node).packed(frame) if node else None


def version() -> list[int]:
    return [node.GetSegmentation().GetMTime() for node in nodes.find_all(*COLOURS)]


def remove() -> None:
    for key in COLOURS:
        nodes.remove(key)
