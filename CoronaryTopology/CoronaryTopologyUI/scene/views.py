"""Pointing the slice views and the 3D cameras at things. It works through the scene, so it needs no main window."""

from typing import Any

import numpy as np
import slicer
from numpy.typing import ArrayLike

from .sources import Source

CLOSE_UP_MM = 90.0
SLICE_CLOSE_UP_MM = 50.0
MARGIN = 1.15


def centre_on(position_mm: ArrayLike, frame: Source) -> None:
    """A close-up in every view of a position in the frame's own coordinates."""
    _look_at(_to_world(position_mm, frame), CLOSE_UP_MM, SLICE_CLOSE_UP_MM)


def show_all(points_mm: ArrayLike, frame: Source) -> None:
    low, high = np.min(points_mm, axis=0), np.max(points_mm, axis=0)
    height_mm = max(MARGIN * float(np.max(high - low)), CLOSE_UP_MM)
    _look_at(_to_world((low + high) / 2, frame), height_mm, height_mm)


def show_volume(volume: Source) -> None:
    application = slicer.app.applicationLogic()
    application.GetSelectionNode().SetActiveVolumeID(volume.node.GetID())
    application.PropagateBackgroundVolumeSelection(1)  # 1 fits the views to it


def _to_world(position_mm: ArrayLike, frame: Source) -> np.ndarray:
    world = [0.0, 0.0, 0.0]
    frame.node.TransformPointToWorld(np.asarray(position_mm, float).tolist(), world)
    return np.array(world)


def _look_at(world_mm: np.ndarray, height_mm: float, slice_height_mm: float) -> None:
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        width, height, depth = view.GetFieldOfView()
        view.SetFieldOfView(slice_height_mm * width / height, slice_height_mm, depth)
    slicer.modules.markups.logic().JumpSlicesToLocation(*world_mm, True)
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        _aim(camera, world_mm, height_mm)


def _aim(camera: Any, world_mm: np.ndarray, height_mm: float) -> None:
    """Keeps the direction of view, so that the user stays oriented."""
    distance = height_mm / 2 / np.tan(np.radians(camera.GetViewAngle() / 2))
    direction = np.array(camera.GetCamera().GetDirectionOfProjection())
    camera.SetFocalPoint(*world_mm)
    camera.SetPosition(*(world_mm - distance * direction))
    camera.SetParallelScale(height_mm / 2)
    camera.ResetClippingRange()
