"""Pointing the slice views and the 3D cameras at things. It works through the scene, so it needs no main window."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import slicer
from numpy.typing import ArrayLike

from .sources import Source

CLOSE_UP_MM = 90.0
SLICE_CLOSE_UP_MM = 50.0
MARGIN = 1.08
WIDTH_FOR_TREE = 0.95  # of the height; a view is most often wider than that, and the legend needs the rest
BACKGROUND = (0.11, 0.12, 0.15)
SLICES = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}


@contextmanager
def drawing_once() -> Iterator[None]:
    """Or Slicer draws every view again after each node that changes."""
    slicer.app.applicationLogic().PauseRender()
    try:
        yield
    finally:
        slicer.app.applicationLogic().ResumeRender()


def centre_on(position_mm: ArrayLike, frame: Source) -> None:
    """A close-up in every view of a position in the frame's own coordinates."""
    (world_mm,) = to_world(np.atleast_2d(position_mm), frame)
    zoom_slices(SLICE_CLOSE_UP_MM)
    jump_slices(world_mm)
    for camera in _cameras():
        _aim(camera, world_mm, CLOSE_UP_MM)


def show_all(points_mm: ArrayLike, frame: Source, *, in_slices: bool = True) -> None:
    world_mm = to_world(points_mm, frame)
    low, high = world_mm.min(axis=0), world_mm.max(axis=0)
    if in_slices:
        zoom_slices(max(MARGIN * float(np.max(high - low)), CLOSE_UP_MM))
        jump_slices((low + high) / 2)
    for camera in _cameras():
        _aim(camera, (low + high) / 2, _height_to_hold(world_mm - (low + high) / 2, camera.GetCamera()))


def clear_the_stage() -> None:
    """White labels and a pale FFR colour are lost on Slicer's default blue. A user's own background stays."""
    default = slicer.vtkMRMLViewNode()
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
        if np.allclose(view.GetBackgroundColor(), default.GetBackgroundColor(), atol=0.01):
            view.SetBackgroundColor(BACKGROUND)
            view.SetBackgroundColor2(BACKGROUND)


def show_volume(volume: Source, *, fit: bool = True) -> None:
    application = slicer.app.applicationLogic()
    application.GetSelectionNode().SetActiveVolumeID(volume.node.GetID())
    application.PropagateBackgroundVolumeSelection(int(fit))


def is_shown(volume: Any) -> bool:
    layers = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    return any(each.GetBackgroundVolumeID() == volume.GetID() for each in layers)


def shows_a_volume() -> bool:
    layers = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode")
    return layers is None or bool(layers.GetBackgroundVolumeID())


def fit_clipping() -> None:
    """A reopened scene has the depth range of Slicer's default camera, which hides a close-up altogether."""
    for camera in _cameras():
        camera.ResetClippingRange()


def jump_slices(world_mm: np.ndarray) -> None:
    slicer.modules.markups.logic().JumpSlicesToLocation(*world_mm, True, 0)  # 0 is the ordinary views' group


def add_missing_views() -> None:
    """With no main window nothing makes them, and a scene saved there would open blank and out of frame."""
    scene = slicer.mrmlScene
    for name, orientation in SLICES.items():
        if scene.GetSingletonNode(name, "vtkMRMLSliceNode") is None:
            view = added_view("vtkMRMLSliceNode", name)
            view.SetName(name)
            view.SetLayoutLabel(name[0])
            view.SetLayoutColor(getattr(view, f"Get{name}Color")())
            view.SetDefaultOrientation(orientation)
            view.SetOrientation(orientation)
            added_view("vtkMRMLSliceCompositeNode", name)
    if scene.GetSingletonNode("1", "vtkMRMLViewNode") is None:
        added_view("vtkMRMLViewNode", "1").SetLayoutLabel("1")
    if not _cameras():
        added_view("vtkMRMLCameraNode", "1")


def to_world(points_mm: ArrayLike, frame: Source) -> np.ndarray:
    world_mm = np.array(points_mm, float)
    if frame.node.GetParentTransformNode():
        for point in world_mm:
            frame.node.TransformPointToWorld(point.tolist(), point)
    return world_mm


def added_view(node_class: str, layout_name: str) -> Any:
    node = slicer.mrmlScene.CreateNodeByClass(node_class)  # with the scene's orientation presets
    node.UnRegister(None)
    node.SetLayoutName(layout_name)
    return slicer.mrmlScene.AddNode(node)


def _cameras() -> list[Any]:
    return slicer.util.getNodesByClass("vtkMRMLCameraNode")


def zoom_slices(height_mm: float) -> None:
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        if view.GetViewGroup() == 0:
            width, height, depth = view.GetFieldOfView()
            view.SetFieldOfView(height_mm * width / height, height_mm, depth)


def _height_to_hold(offsets_mm: np.ndarray, camera: Any) -> float:
    """Of a square view, at its focal point. A point nearer the camera looks farther out."""
    ahead = np.array(camera.GetDirectionOfProjection())
    right = np.cross(ahead, camera.GetViewUp())
    right /= np.linalg.norm(right)
    out_mm = np.maximum(np.abs(offsets_mm @ np.cross(right, ahead)), np.abs(offsets_mm @ right) / WIDTH_FOR_TREE)
    slope = 0 if camera.GetParallelProjection() else np.tan(np.radians(camera.GetViewAngle() / 2))
    return max(2 * float(np.max(MARGIN * out_mm - slope * (offsets_mm @ ahead))), CLOSE_UP_MM)


def _aim(camera: Any, world_mm: np.ndarray, height_mm: float) -> None:
    """Keeps the direction of view, so that the user stays oriented."""
    distance = height_mm / 2 / np.tan(np.radians(camera.GetViewAngle() / 2))
    direction = np.array(camera.GetCamera().GetDirectionOfProjection())
    camera.SetFocalPoint(*world_mm)
    camera.SetPosition(*(world_mm - distance * direction))
    camera.SetParallelScale(height_mm / 2)
    camera.ResetClippingRange()
