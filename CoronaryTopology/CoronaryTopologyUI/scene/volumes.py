"""Putting volumes and segments into the scene."""

from collections.abc import Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from CoronaryTopologyLib.report.palette import ct_window
from CoronaryTopologyLib.volumes.grid import Grid

from ..child.snapshot import Snapshot, k_reversed
from . import layers
from .records import MODULE
from .sources import FULL_GEOMETRY, LABELMAP, Source

Colour = Sequence[float]
MASK_COLOURS = {"prediction": (0.1, 0.75, 0.35), "reference": (0.1, 0.5, 1.0), "myocardium": (0.75, 0.45, 0.42)}
SEGMENTED_FROM = f"{MODULE}.segmentedFrom"
WINDOWED = f"{MODULE}.windowed"
LEAST_CT_HU = 256  # a volume that stays under this is a mask or is scaled, and would be black in a CT's window


def add_volume(snapshot: Snapshot) -> Source:
    grid, array = Grid(snapshot.array.shape, snapshot.affine), snapshot.array
    if np.linalg.det(grid.affine) < 0:  # as Slicer's own loader does: several of its filters need right-handed axes
        grid, array = k_reversed(grid), array[:, :, ::-1]
    node = _add_node("vtkMRMLScalarVolumeNode", snapshot.name)
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(grid.affine))
    slicer.util.updateVolumeFromArray(node, array.T)
    return Source(node).keep_notes(snapshot)


def give_coronary_window(cta: Source) -> None:
    """Once: after that, the window is the user's."""
    from CoronaryTopologyLib.volumes.cta import blood_hu

    image, display = cta.node.GetImageData(), cta.node.GetDisplayNode()
    if not (image and display) or cta.node.GetAttribute(WINDOWED) or image.GetScalarRange()[1] < LEAST_CT_HU:
        return
    scan = cta.volume()
    cta.node.SetAttribute(WINDOWED, "true")
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(*ct_window(blood_hu(scan.array, Grid(scan.array.shape, scan.affine))))


def add_mask(snapshot: Snapshot, role: str) -> Source:
    """A segmentation of one segment; a probability map stays a volume."""
    if not snapshot.cropped:
        return add_volume(snapshot)
    node = add_segmentation(snapshot.name)
    (segment,) = add_segments(node, snapshot, {snapshot.name: MASK_COLOURS[role]})
    if role != "prediction":
        node.GetDisplayNode().SetVisibility2DFill(False)
    return Source(node, segment).keep_notes(snapshot)


def add_segmented(snapshot: Snapshot, cta: Source) -> Source:
    """One more segment in the segmentation that holds every run on this CTA."""
    segmentations = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    node = next((each for each in segmentations if each.GetNodeReference(SEGMENTED_FROM) is cta.node), None)
    if node is None:
        node = _add_segmentation_of(cta, "coronaries")
        node.SetNodeReferenceID(SEGMENTED_FROM, cta.node.GetID())
    taken = list(Source(node).parts().values())
    names = (snapshot.name, *(f"{snapshot.name} ({number})" for number in range(2, len(taken) + 2)))
    (segment,) = add_segments(node, snapshot, {next(n for n in names if n not in taken): MASK_COLOURS["prediction"]})
    node.CreateClosedSurfaceRepresentation()
    return Source(node, segment).keep_notes(snapshot)


def add_labelled(snapshot: Snapshot, labels: Sequence[str], cta: Source) -> Any:
    """A segmentation of its own, with a segment for each label."""
    node = _add_segmentation_of(cta, snapshot.name)
    colours = {name: hsv_to_rgb((0.38 + number * 0.382) % 1, 0.7, 0.85) for number, name in enumerate(labels)}
    add_segments(node, snapshot, colours)
    node.CreateClosedSurfaceRepresentation()
    return node


def show_instead(before: Source | None, prediction: Source | None, in_use: list[Source]) -> None:
    """An earlier prediction would fill the new one's gaps, in the same colour."""
    for source, shown in ((before, False), (prediction, True)):
        if source and not source.is_segmentation:
            (layers.lay_over if shown else layers.take_off)(source.node)
        if not (source and source.is_segmentation and (display := source.node.GetDisplayNode())):
            continue
        sharing = [each for each in in_use if each.node is source.node]
        display.SetVisibility(bool(sharing))
        if source.part and sharing and (shown or all(each.part not in ("", source.part) for each in sharing)):
            display.SetSegmentVisibility(source.part, shown)
        elif shown:
            display.SetAllSegmentsVisibility(True)


def add_segmentation(name: str) -> Any:
    return _add_node("vtkMRMLSegmentationNode", name)


def add_segments(node: Any, snapshot: Snapshot, colours: Mapping[str, Colour]) -> list[str]:
    """A new layer, whose n-th segment is the snapshot's value n. Returns the segments' IDs."""
    assert snapshot.full_grid is not None
    segmentation, matrix = node.GetSegmentation(), slicer.util.vtkMatrixFromArray(snapshot.full_grid.affine)
    layer = slicer.vtkOrientedImageData()
    layer.SetImageToWorldMatrix(matrix)
    layer.SetDimensions(snapshot.full_grid.shape)
    segmentation.SetConversionParameter(FULL_GEOMETRY, slicer.vtkSegmentationConverter.SerializeImageGeometry(layer))
    first = np.rint(snapshot.full_grid.to_index(snapshot.affine[:3, 3])).astype(int)
    layer.SetExtent(np.column_stack([first, first + snapshot.array.shape - 1]).ravel().tolist())
    layer.GetPointData().SetScalars(numpy_to_vtk(snapshot.array.ravel("F"), True, vtk.VTK_UNSIGNED_CHAR))
    added = []
    for value, (name, colour) in enumerate(colours.items(), 1):
        segment = slicer.vtkSegment()
        segment.SetName(name)
        segment.SetColor(*colour)
        segment.SetLabelValue(value)
        segment.AddRepresentation(LABELMAP, layer)
        segmentation.AddSegment(segment)
        added.append(segmentation.GetSegmentIdBySegment(segment))
    return added


def _add_segmentation_of(cta: Source, what: str) -> Any:
    node = add_segmentation(f"{cta.name} {what}")
    node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), cta.node.GetID())
    node.SetAndObserveTransformNodeID(cta.node.GetTransformNodeID())
    return node


def _add_node(node_class: str, name: str) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass(node_class, slicer.mrmlScene.GenerateUniqueName(name))
    node.CreateDefaultDisplayNodes()
    return node
