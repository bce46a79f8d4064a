"""The straightened CT and mask as volumes, with the diameter and FFR drawn below them on the same axis."""

import json
from typing import Any

import numpy as np
import slicer
import vtk

from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.numbers import ffr_name, format_ffr
from CoronaryTopologyLib.settings import POSITIVE_FFR, FlowModel

from ..child.straightening import Straightened
from ..scene import nodes, straight_views
from ..scene.records import MODULE
from ..scene.sources import Source
from ..scene.straight_views import LENGTHWISE, LENGTHWISE_MM, to_ras
from . import preview

CT, MASK, COLOURS, READOUT = (f"straightened {each}" for each in ("CT", "mask", "colours", "readout"))
LINES = {"diameter": palette.OUTLINE_COLOUR, "FFR": "#56B4E9", "threshold": "#D55E00", "cursor": "#FFFFFF"}
PROFILE_ATTRIBUTE, SCALES_ATTRIBUTE = f"{MODULE}.profile", f"{MODULE}.scales"
NEAR_AXIS_MM = 200.0
CURVES_MM = (-21.0, -9.5)
"""The band below the axis that the curves span: from no diameter to the widest, and from the lowest FFR to 1."""


def draw(vessel: Straightened, cta: Source) -> None:
    ct = nodes.obtain(CT, "vtkMRMLScalarVolumeNode", "Straightened CTA", lambda node: _copy_window(cta, node))
    ct.SetName(f"Straightened {vessel.name}")
    mask = nodes.obtain(MASK, "vtkMRMLLabelMapVolumeNode", "Outline", _style_outline)
    for node, array in ((ct, vessel.ct), (mask, vessel.mask)):
        node.SetSpacing([vessel.step_mm] * 3)
        slicer.util.updateVolumeFromArray(node, array)
    rows = np.column_stack([vessel.centres_ras_mm, vessel.diameter_mm, vessel.ffr])
    ct.SetAttribute(PROFILE_ATTRIBUTE, json.dumps(rows.round(4).tolist()))
    _draw_curves(vessel)


def remove() -> None:
    for key in (CT, MASK, COLOURS, READOUT, *(f"straightened {line}" for line in LINES)):
        nodes.remove(key)


def profile() -> tuple[np.ndarray, float]:
    """For each cross-section its centre in the patient, its diameter and FFR; and their spacing."""
    ct = nodes.find(CT)
    return np.array(json.loads(ct.GetAttribute(PROFILE_ATTRIBUTE))), ct.GetSpacing()[2]


def in_patient(world_mm: np.ndarray) -> np.ndarray | None:
    """The vessel's centre at a point that was clicked in one of these views; None for any other point."""
    if not nodes.find(CT) or abs(world_mm[2] - straight_views.AXIS_S_MM) > NEAR_AXIS_MM:
        return None
    rows, step_mm = profile()
    return rows[np.clip(round(-world_mm[0] / step_mm), 0, len(rows) - 1), :3]


def legend(model: FlowModel) -> str:
    """The curves' scales, as rich text."""
    if not (ct := nodes.find(CT)):
        return ""
    widest_mm, lowest = json.loads(ct.GetAttribute(SCALES_ATTRIBUTE))
    texts = {
        "diameter": f"Diameter, 0 to {widest_mm:.0f} mm",
        "FFR": f"{ffr_name(model)}, {lowest:.1f} to 1",
        "threshold": f"Threshold {POSITIVE_FFR:.2f}",
    }
    return " ".join(f'<b style="color: {LINES[line]}">&nbsp;{text}&nbsp;</b>' for line, text in texts.items())


def spin(degrees: float) -> None:
    """The volumes turn about the vessel's axis, and the views and the curves stay."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    for node in nodes.find_all(CT, MASK):
        matrix = np.eye(4)
        matrix[:3, :3] = node.GetSpacing()[0] * np.array([[0, 0, -1], [-cos, sin, 0], [sin, cos, 0]])
        middle = (node.GetImageData().GetDimensions()[0] - 1) / 2
        matrix[:3, 3] = to_ras(0, 0) - matrix[:3, :3] @ (middle, middle, 0)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))


def mark(distance_mm: float, diameter_mm: float, ffr: float, model: FlowModel) -> None:
    """Where the cross-section is. The line is broken, so as not to cover the lumen."""
    _line("cursor", np.full(5, distance_mm), np.array([LENGTHWISE_MM[0], -4, np.nan, 4, LENGTHWISE_MM[1]]))
    width = f"{diameter_mm:.1f} mm wide" if np.isfinite(diameter_mm) else "not in the mask"
    text = f" {distance_mm:.0f} mm: {width}" + (f", {ffr_name(model)} {format_ffr(ffr)}" if np.isfinite(ffr) else "")
    node = nodes.obtain(READOUT, "vtkMRMLMarkupsFiducialNode", "Straightened readout", _style_readout)
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        node.AddControlPoint(to_ras(distance_mm, LENGTHWISE_MM[1] - 2.5), text)


def _draw_curves(vessel: Straightened) -> None:
    along_mm = vessel.step_mm * np.arange(len(vessel.ffr))
    widest_mm = np.ceil(np.nanmax([*vessel.diameter_mm, 4]))
    lowest = np.floor(10 * np.nanmin([*vessel.ffr, 0.7])) / 10
    threshold_mm = np.interp(POSITIVE_FFR, (lowest, 1), CURVES_MM)
    _line("diameter", along_mm, np.interp(vessel.diameter_mm, (0, widest_mm), CURVES_MM))
    _line("FFR", along_mm, np.interp(vessel.ffr, (lowest, 1), CURVES_MM))
    _line("threshold", along_mm, np.where(along_mm % 2 < 1, threshold_mm, np.nan))
    nodes.find(CT).SetAttribute(SCALES_ATTRIBUTE, json.dumps([widest_mm, lowest]))


def _line(name: str, along_mm: np.ndarray, up_mm: np.ndarray) -> None:
    """Broken wherever `up_mm` is NaN."""
    points, pieces, line = vtk.vtkPoints(), vtk.vtkCellArray(), vtk.vtkPolyData()
    for along, up in zip(along_mm, np.nan_to_num(up_mm), strict=True):
        points.InsertNextPoint(to_ras(along, up))
    for first in np.flatnonzero(np.isfinite(up_mm[:-1] + up_mm[1:])):
        pieces.InsertNextCell(2, (first, first + 1))
    line.SetPoints(points)
    line.SetLines(pieces)

    def style(node: Any) -> None:
        display = _in_lengthwise_view_only(node)
        display.SetColor(palette.rgb(LINES[name]))
        display.SetSliceDisplayModeToProjection()
        display.SetSliceIntersectionThickness(1 if name in ("cursor", "threshold") else 2)

    nodes.obtain(f"straightened {name}", "vtkMRMLModelNode", f"Straightened {name}", style).SetAndObservePolyData(line)


def _style_readout(node: Any) -> None:
    node.SetLocked(True)
    display = _in_lengthwise_view_only(node)
    display.SetSelectedColor(1, 1, 1)
    display.SetGlyphScale(0.01)
    display.SetTextScale(2.6)
    display.GetTextProperty().SetBold(False)
    display.GetTextProperty().SetShadow(False)


def _in_lengthwise_view_only(node: Any) -> Any:
    display = node.GetDisplayNode()
    display.SetViewNodeIDs([straight_views.view(LENGTHWISE).GetID()])
    display.SetVisibility3D(False)
    display.SetVisibility2D(True)
    return display


def _copy_window(cta: Source, node: Any) -> None:
    if shown := cta.node.GetDisplayNode():
        node.GetDisplayNode().AutoWindowLevelOff()
        node.GetDisplayNode().SetWindowLevel(shown.GetWindow(), shown.GetLevel())


def _style_outline(node: Any) -> None:
    colours = nodes.obtain(COLOURS, "vtkMRMLColorTableNode", "Straightened outline colours")
    colours.SetTypeToUser()
    colours.SetNumberOfColors(3)
    colours.SetColor(0, "outside", 0, 0, 0, 0)
    colours.SetColor(1, "prediction", *palette.rgb(palette.OUTLINE_COLOUR), 1)
    colours.SetColor(2, "proposed", *palette.rgb(preview.COLOUR), 1)
    node.GetDisplayNode().SetAndObserveColorNodeID(colours.GetID())
    node.GetDisplayNode().SetSliceIntersectionThickness(1)
