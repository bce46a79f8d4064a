"""Opening a segment in Segment Editor, ready to paint."""

from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib.volumes.grid import Grid

from ..child.snapshot import k_reversed, shifted
from . import nodes
from .sources import Source

MODULE_NAME = "SegmentEditor"
BLANK_KEY = "blank"
MARGIN_VOXELS = 40


def open_on(prediction: Source, cta: Source | None) -> None:
    volume = cta.node if cta else blank_volume(prediction)
    slicer.util.selectModule(MODULE_NAME)
    editor = slicer.mrmlScene.GetSingletonNode(MODULE_NAME, "vtkMRMLSegmentEditorNode")
    editor.SetAndObserveSegmentationNode(prediction.node)
    editor.SetAndObserveSourceVolumeNode(volume)
    if prediction.part:
        editor.SetSelectedSegmentID(prediction.part)
    # By default, paint erases the other segments of the node, which are other models' runs or the reference.
    editor.SetOverwriteMode(editor.OverwriteNone)


def is_open() -> bool:
    return slicer.util.mainWindow() is not None and slicer.util.selectedModule() == MODULE_NAME


def blank_volume(prediction: Source) -> Any:
    """With no volume, Segment Editor disables every tool, and the slice views do not scroll."""
    packed = prediction.packed()
    grid = packed.values.full_grid or Grid(
        tuple(side + 2 * MARGIN_VOXELS for side in packed.shape), shifted(packed.values.affine, -MARGIN_VOXELS)
    )
    if np.linalg.det(grid.affine) < 0:  # Slicer's filters need right-handed axes
        grid = k_reversed(grid)
    node = nodes.obtain(BLANK_KEY, "vtkMRMLScalarVolumeNode", "Blank volume")
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(grid.affine))
    slicer.util.updateVolumeFromArray(node, np.zeros(grid.shape[::-1], np.uint8))
    node.SetAndObserveTransformNodeID(prediction.node.GetTransformNodeID())
    return node
