"""The voxels that a mend would add, shown until the user applies or discards them."""

import slicer

from CoronaryTopologyLib.report.palette import rgb

from ..child.packed import Packed
from ..child.snapshot import Snapshot
from ..scene import nodes, volumes
from ..scene.sources import Source

KEY = "proposed mend"
COLOUR = "#FF4DD8"


def draw(added: Snapshot, frame: Source) -> None:
    remove()
    node = nodes.obtain(KEY, "vtkMRMLSegmentationNode", "Proposed mend")
    volumes.add_segments(node, added, {"Proposed mend": rgb(COLOUR)})
    node.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
    node.GetDisplayNode().SetOpacity2DFill(0.15)  # the CT behind it is what the user judges it by
    node.GetSegmentation().SetConversionParameter(
        slicer.vtkBinaryLabelmapToClosedSurfaceConversionRule.GetSmoothingFactorParameterName(), "0"
    )
    node.CreateClosedSurfaceRepresentation()


def packed(frame: Source) -> Packed | None:
    node = nodes.find(KEY)
    return Source(node).packed(frame) if node else None


def remove() -> None:
    nodes.remove(KEY)
