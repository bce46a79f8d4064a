"""Setting and clearing single voxels of a segment, as Segment Editor's own tools do."""

from typing import Any

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike
from vtk.util.numpy_support import numpy_to_vtk

from .sources import LABELMAP


def paint(node: Any, segment: str, points_mm: ArrayLike, *, inside: bool) -> None:
    """The voxels that hold these points, in the node's own coordinates. Other segments stay as they are."""
    matrix = vtk.vtkMatrix4x4()
    node.GetSegmentation().GetSegment(segment).GetRepresentation(LABELMAP).GetImageToWorldMatrix(matrix)
    to_ijk = np.linalg.inv(slicer.util.arrayFromVTKMatrix(matrix))
    ijk = np.rint(np.asarray(points_mm) @ to_ijk[:3, :3].T + to_ijk[:3, 3]).astype(int)
    first, last = ijk.min(axis=0), ijk.max(axis=0)
    box = np.full(last - first + 1, not inside, np.uint8)
    box[tuple((ijk - first).T)] = inside
    stroke, extent = slicer.vtkOrientedImageData(), np.column_stack([first, last]).ravel().tolist()
    stroke.SetImageToWorldMatrix(matrix)
    stroke.SetExtent(extent)
    stroke.GetPointData().SetScalars(numpy_to_vtk(box.ravel("F"), True, vtk.VTK_UNSIGNED_CHAR))
    logic = slicer.modules.segmentations.logic()
    logic.SetBinaryLabelmapToSegment(
        stroke, node, segment, logic.MODE_MERGE_MAX if inside else logic.MODE_MERGE_MIN, extent
    )
