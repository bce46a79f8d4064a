"""Showing a mask that is a volume over the CTA in the slice views."""

import math
from typing import Any

import slicer

OPACITY = 0.5
PERCENT = 100


def holds_a_mask(volume: Any) -> bool:
    """Slicer opens a mask as a plain volume unless it is told otherwise."""
    low, high = volume.GetImageData().GetScalarRange()
    sample = slicer.util.arrayFromVolume(volume).ravel()[::101]
    return -1 <= low < high <= 255 and (sample < high / 100).mean() > 0.5


def lay_over(mask: Any) -> None:
    application = slicer.app.applicationLogic()
    if mask.IsA("vtkMRMLLabelMapVolumeNode"):
        application.GetSelectionNode().SetActiveLabelVolumeID(mask.GetID())
        application.PropagateLabelVolumeSelection(0)
    elif mask.GetDisplayNode() and mask.GetImageData() and holds_a_mask(mask):
        _show_in_green(mask)
        application.GetSelectionNode().SetSecondaryVolumeID(mask.GetID())
        application.PropagateForegroundVolumeSelection(0)
        for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
            layers.SetForegroundOpacity(layers.GetForegroundOpacity() or OPACITY)


def take_off(mask: Any) -> None:
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        if layers.GetLabelVolumeID() == mask.GetID():
            layers.SetLabelVolumeID(None)
        if layers.GetForegroundVolumeID() == mask.GetID():
            layers.SetForegroundVolumeID(None)


def _show_in_green(mask: Any) -> None:
    display, highest = mask.GetDisplayNode(), mask.GetImageData().GetScalarRange()[1]
    least = highest / 2 if highest >= PERCENT else 0.5
    if slicer.util.arrayFromVolume(mask).dtype.kind != "f":
        least = math.ceil(least)  # VTK would round it down, and the background would dim the CTA
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGreen")
    display.SetAutoWindowLevel(False)
    display.SetWindowLevelMinMax(0, least)
    display.SetThreshold(least, highest)
    display.SetApplyThreshold(True)
    display.SetInterpolate(False)
