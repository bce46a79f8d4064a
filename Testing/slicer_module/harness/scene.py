"""Builds and edits scenes with Slicer's own loaders and tools, never with the module's code."""

import numpy as np
import slicer
import vtk

LABEL_MAP = 1


def load_volume(path, name, flags=0):
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(path), name, flags)


def load_label_map(path, name):
    return load_volume(path, name, LABEL_MAP)


def load_segmentation(path, name):
    node = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(path), False)
    node.SetName(name)
    node.CreateDefaultDisplayNodes()
    return node


def paint(segmentation, segment, label_map):
    """Makes a segment, which is added if it is new, cover exactly what the label map does."""
    if segmentation.GetSegmentation().GetSegment(segment) is None:
        segmentation.GetSegmentation().AddEmptySegment(segment, segment)
    logic = slicer.modules.segmentations.logic()
    image = logic.CreateOrientedImageDataFromVolumeNode(label_map)
    image.UnRegister(None)
    segmentation.GetSegmentation().SeparateSegmentLabelmap(segment)
    assert logic.SetBinaryLabelmapToSegment(image, segmentation, segment, logic.MODE_REPLACE)


def rigid(degrees, shift_mm):
    turn = vtk.vtkTransform()
    turn.Translate(*shift_mm)
    turn.RotateWXYZ(degrees, 1, 2, 3)
    return slicer.util.arrayFromVTKMatrix(turn.GetMatrix())


def put_under(matrix, *nodes):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, matrix)
    for node in nodes:
        node.SetAndObserveTransformNodeID(transform.GetID())
    return transform


def named(name):
    return slicer.mrmlScene.GetFirstNodeByName(name)


def world_points(markups):
    return slicer.util.arrayFromMarkupsControlPoints(markups, world=True)


def view_centres():
    """The middle of each ordinary slice view, and each camera's focal point."""
    slices = [slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode") for name in ("Red", "Green", "Yellow")]
    cameras = slicer.util.getNodesByClass("vtkMRMLCameraNode")
    middles = [
        each.GetXYToRAS().MultiplyPoint([*(np.array(each.GetDimensions()[:2]) / 2), 0, 1])[:3] for each in slices
    ]
    return np.array(middles + [each.GetFocalPoint() for each in cameras])


def node_ids():
    return {node.GetID() for node in slicer.mrmlScene.GetNodes()}


def erase_ball(volume, centre_ras_mm, radius_mm):
    matrix, array = vtk.vtkMatrix4x4(), slicer.util.arrayFromVolume(volume)
    volume.GetIJKToRASMatrix(matrix)
    affine, kji = slicer.util.arrayFromVTKMatrix(matrix), np.argwhere(array)
    inside = np.linalg.norm(kji[:, ::-1] @ affine[:3, :3].T + affine[:3, 3] - centre_ras_mm, axis=1) < radius_mm
    array[tuple(kji[inside].T)] = 0
    slicer.util.arrayFromVolumeModified(volume)
