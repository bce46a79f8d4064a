"""What the views show."""

import numpy as np
import slicer
import vtk
from CoronaryTopologyUI.scene import nodes
from vtk.util.numpy_support import vtk_to_numpy

SLICES = ("Red", "Green", "Yellow")
THREE_D = "3D"


def markers(key):
    node = nodes.find(key)
    return slicer.util.arrayFromMarkupsControlPoints(node, world=True) if node else np.empty((0, 3))


def slice_node(name):
    return slicer.app.layoutManager().sliceWidget(name).mrmlSliceNode()


def distance_from_slice_mm(name, point_ras_mm):
    to_ras = slicer.util.arrayFromVTKMatrix(slice_node(name).GetSliceToRAS())
    return abs(to_ras[:3, 2] @ (point_ras_mm - to_ras[:3, 3]))


def crossing_of_slices():
    planes = np.array([slicer.util.arrayFromVTKMatrix(slice_node(name).GetSliceToRAS())[:3] for name in SLICES])
    return np.linalg.solve(planes[..., 2], (planes[..., 2] * planes[..., 3]).sum(axis=1))


def pixels(name):
    layouts = slicer.app.layoutManager()
    view = layouts.threeDWidget(0).threeDView() if name == THREE_D else layouts.sliceWidget(name).sliceView()
    assert view.visible, f"the {name} view is not on the screen"
    view.forceRender()
    grab = vtk.vtkWindowToImageFilter()
    grab.SetInput(view.renderWindow())
    grab.Update()
    return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())[:, :3].copy()


def lit_share(name):
    """The share of a view that is brighter than its background."""
    brightness = pixels(name).max(axis=1)
    return (brightness > (50 if name == THREE_D else 12)).mean()


def shows_green(name):
    """The prediction's colour."""
    red, green, blue = pixels(name).astype(int).T
    return (green > np.maximum(red, blue) + 25).sum() > 20


def shows(name, colour):
    return (np.abs(pixels(name).astype(int) - list(bytes.fromhex(colour[1:]))).max(axis=1) < 30).sum() > 20


def in_3d_view(points_ras_mm):
    """Where they are drawn, from -1 to 1 across and up the view."""
    view = slicer.app.layoutManager().threeDWidget(0).threeDView()
    assert view.visible, "the 3D view is not on the screen"
    matrix = view.cameraNode().GetCamera().GetCompositeProjectionTransformMatrix(view.width / view.height, -1, 1)
    seen = np.column_stack([points_ras_mm, np.ones(len(points_ras_mm))]) @ slicer.util.arrayFromVTKMatrix(matrix).T
    return seen[:, :2] / seen[:, 3:]


def assert_the_tree_is_framed(result):
    seen = in_3d_view(result.centrelines.prediction.points_ras_mm)
    assert np.abs(seen).max() < 1, "part of the tree is out of the 3D view"
    assert np.ptp(seen, axis=0).max() > 0.8, "the tree is lost in the 3D view"


def assert_the_legend_hides_no_curve():
    chart = slicer.app.layoutManager().plotWidget(0).plotView().chart()
    assert chart.GetLegend().GetPoint()[0] >= chart.GetAxis(vtk.vtkAxis.BOTTOM).GetPoint2()[0]
