"""The straightened CT and mask as volumes, with the CT's lumen, the stents, and the curves on the same axis."""

from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.numbers import ffr_name, format_ffr
from CoronaryTopologyLib.settings import POSITIVE_FFR

from ..scene import nodes, straight_views
from ..scene.sources import Source
from ..scene.straight_vessel import StraightVessel
from ..scene.straight_views import ACROSS, LENGTHWISE, LENGTHWISE_MM, to_ras
from . import preview, shapes, stents

PREFIX = "straightened "
CT, MASK, COLOURS, READOUT, LUMEN = (PREFIX + each for each in ("CT", "mask", "colours", "readout", "CT lumen"))
WHOSE = {"mask": palette.OUTLINE_COLOUR, "CT": "#3FD0FF", "stent": stents.COLOUR, "reader": "#FF8FD0"}
TITLES = {"mask": "Mask", "CT": "CT", "stent": "Stented", "reader": "Yours"}
THRESHOLD_COLOUR, RULE_COLOUR = "#D55E00", "#555555"
DIAMETER_BAND_MM, FFR_BAND_MM = (-15.0, -8.5), (-24.5, -16.0)
"""Below the axis: from no diameter to the widest, and from the lowest FFR to 1."""
MASK_ALONE_HU = 250


def draw(vessel: StraightVessel, cta: Source | None, prediction: Source, frame: Source) -> None:
    """With no CTA, the mask stands in for it."""
    filled = vessel.filled(prediction.packed(frame))
    outline = (filled >= 0.5).astype(np.uint8)
    for proposed, sign in ((preview.packed(frame, preview.ADDED), 1), (preview.packed(frame, preview.REMOVED), -1)):
        if proposed:
            outline[(filled + sign * vessel.filled(proposed) >= 0.5) != (filled >= 0.5)] = 2
    scan = vessel.ct(cta, frame) if cta else (MASK_ALONE_HU * (2 * filled - 1)).astype(np.int16)
    ct = nodes.obtain(CT, "vtkMRMLScalarVolumeNode", "Straightened CTA", lambda node: _copy_window(cta, node))
    ct.SetName(f"Straightened {vessel.course.name}")
    mask = nodes.obtain(MASK, "vtkMRMLLabelMapVolumeNode", "Outline", _style_outline)
    for node, array in ((ct, scan), (mask, outline)):
        node.SetSpacing([vessel.frames.step_mm] * 3)
        slicer.util.updateVolumeFromArray(node, array)
    drawn = [*_draw_curves(vessel), *_draw_stents(vessel)]
    for key in set(nodes.keys(PREFIX)) - {CT, MASK, COLOURS, READOUT, LUMEN, f"{PREFIX}cursor", *drawn}:
        nodes.remove(key)


def remove() -> None:
    for key in sorted(nodes.keys(PREFIX), key=lambda each: each == COLOURS):
        nodes.remove(key)


def legend(vessel: StraightVessel) -> str:
    """Whose each colour is, and the curves' scales, as rich text."""
    widest_mm, lowest = _scales(vessel)
    names = [f'<b style="color: {WHOSE[whose]}">{TITLES[whose]}</b>' for whose in vessel.ffrs | vessel.diameters_mm]
    scales = f"Diameter 0–{widest_mm:.0f} mm, over {ffr_name(vessel.result.flow.model)} {lowest:.1f}–1"
    threshold = f'<span style="color: {THRESHOLD_COLOUR}">({POSITIVE_FFR:.2f})</span>'
    return "&nbsp;" + " &nbsp;".join([*names, f'<span style="color: white">{scales}</span> {threshold}']) + "&nbsp;"


def spin(vessel: StraightVessel, degrees: float) -> None:
    """The volumes and the CT's lumen turn about the vessel's axis, and the views and the curves stay."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[0, 0, -1], [-cos, sin, 0], [sin, cos, 0]])
    for node in nodes.find_all(CT, MASK):
        matrix = np.eye(4)
        matrix[:3, :3] = node.GetSpacing()[0] * turn
        middle = (node.GetImageData().GetDimensions()[0] - 1) / 2
        matrix[:3, 3] = to_ras(0, 0) - matrix[:3, :3] @ (middle, middle, 0)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))
    if "CT" in vessel.diameters_mm:
        centres = np.column_stack([vessel.ct_centres_mm, vessel.frames.distance_mm]) @ turn.T + to_ras(0, 0)
        _model(LUMEN, WHOSE["CT"], shapes.sleeve(centres, vessel.diameters_mm["CT"] / 2), cut=True)
    else:
        nodes.remove(LUMEN)


def mark(vessel: StraightVessel, along_mm: float) -> None:
    """Where the cross-section is. The line is broken, so as not to cover the lumen."""
    line(f"{PREFIX}cursor", "#FFFFFF", np.full(5, along_mm), [LENGTHWISE_MM[0], -4, np.nan, 4, 8], 1)
    at = vessel.section(along_mm)
    widths = {whose: f"{each[at]:.1f} mm" for whose, each in vessel.diameters_mm.items() if np.isfinite(each[at])}
    ffrs = {whose: format_ffr(each[at]) for whose, each in vessel.ffrs.items() if np.isfinite(each[at])}
    text = f"{widths.pop('mask')} wide{_others(widths)}" if "mask" in widths else "not in the mask"
    if "mask" in ffrs:
        text += f", {ffr_name(vessel.result.flow.model)} {ffrs.pop('mask')}{_others(ffrs)}"
    node = nodes.obtain(READOUT, "vtkMRMLMarkupsFiducialNode", "Straightened readout", _style_readout)
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        node.AddControlPoint(to_ras(straight_views.left_edge_mm(), 8.2), f" {along_mm:.1f} mm: {text}")


def line(key: str, colour: str, along_mm: Any, up_mm: Any, thickness: int = 2) -> str:
    """In the lengthwise view; broken wherever `up_mm` is NaN."""
    points = np.column_stack(np.broadcast_arrays(*to_ras(np.asarray(along_mm), np.asarray(up_mm))))
    return _model(key, colour, shapes.polyline(points), thickness)


def only_in(node: Any, *views: str) -> Any:
    """Returns its display."""
    display = node.GetDisplayNode()
    display.SetViewNodeIDs([straight_views.view(each).GetID() for each in views])
    display.SetVisibility3D(False)
    display.SetVisibility2D(True)
    return display


def _others(values: dict[str, str]) -> str:
    named = [f"{'CT' if whose == 'CT' else TITLES[whose].lower()} {value}" for whose, value in values.items()]
    return f" ({', '.join(named)})" if named else ""


def _scales(vessel: StraightVessel) -> tuple[float, float]:
    widest_mm = np.nanmax(np.concatenate([[4], *vessel.diameters_mm.values()]))
    return np.ceil(widest_mm), np.floor(10 * np.nanmin(np.concatenate([[0.7], *vessel.ffrs.values()]))) / 10


def _draw_curves(vessel: StraightVessel) -> list[str]:
    along_mm, (widest_mm, lowest) = vessel.frames.distance_mm, _scales(vessel)
    dashes = np.where(along_mm % 2 < 1, np.interp(POSITIVE_FFR, (lowest, 1), FFR_BAND_MM), np.nan)
    drawn = [
        line(f"{PREFIX}threshold", THRESHOLD_COLOUR, along_mm, dashes, 1),
        line(f"{PREFIX}no diameter", RULE_COLOUR, along_mm[[0, -1]], [DIAMETER_BAND_MM[0]] * 2, 1),
    ]
    for name, curves, scale, band in (
        ("diameter", vessel.diameters_mm, (0, widest_mm), DIAMETER_BAND_MM),
        ("FFR", vessel.ffrs, (lowest, 1), FFR_BAND_MM),
    ):
        for whose, values in curves.items():
            drawn.append(line(f"{PREFIX}{name}, {whose}", WHOSE[whose], along_mm, np.interp(values, scale, band)))
    return drawn


def _draw_stents(vessel: StraightVessel) -> list[str]:
    """Its wall in both views, and its struts along the vessel."""
    walls, struts = [], []
    for stent in (each for each in vessel.result.flow.stents if all(map(vessel.passes, each.ends_ras_mm))):
        start_mm, end_mm = map(vessel.frames.distance_of, stent.ends_ras_mm)
        along_mm, radius_mm = np.linspace(start_mm, end_mm, round(stent.length_mm / 1.5) + 2), stent.diameter_mm / 2
        walls += [(*to_ras(start_mm, 0), radius_mm), (*to_ras(end_mm, 0), radius_mm), (np.nan,) * 4]
        for side in (1, -1):
            struts += [*zip(along_mm, side * radius_mm * (-1) ** np.arange(len(along_mm)), strict=True), (0, np.nan)]
    if not walls:
        return []
    wall = shapes.sleeve(np.array(walls)[:, :3], np.array(walls)[:, 3])
    return [
        _model(f"{PREFIX}stent", stents.COLOUR, wall, cut=True),
        line(f"{PREFIX}struts", stents.COLOUR, np.array(struts)[:, 0], np.array(struts)[:, 1], 1),
    ]


def _model(key: str, colour: str, polydata: Any, thickness: int = 2, *, cut: bool = False) -> str:
    """A surface is `cut` by both views; a line lies in the lengthwise one."""

    def style(node: Any) -> None:
        display = only_in(node, LENGTHWISE, *[ACROSS] * cut)
        display.SetColor(palette.rgb(colour))
        display.SetSliceIntersectionThickness(1 if cut else thickness)
        if not cut:
            display.SetSliceDisplayModeToProjection()

    nodes.obtain(key, "vtkMRMLModelNode", key[0].upper() + key[1:], style).SetAndObservePolyData(polydata)
    return key


def _style_readout(node: Any) -> None:
    node.SetLocked(True)
    display = only_in(node, LENGTHWISE)
    display.SetSelectedColor(1, 1, 1)
    display.SetGlyphScale(0.01)
    display.SetTextScale(2.6)
    display.GetTextProperty().SetBold(False)
    display.GetTextProperty().SetShadow(False)


def _copy_window(cta: Source | None, node: Any) -> None:
    shown = cta and cta.node.GetDisplayNode()
    node.GetDisplayNode().AutoWindowLevelOff()
    if shown:
        node.GetDisplayNode().SetWindowLevel(shown.GetWindow(), shown.GetLevel())
    else:
        node.GetDisplayNode().SetWindowLevelMinMax(*palette.ct_window(0))


def _style_outline(node: Any) -> None:
    colours = nodes.obtain(COLOURS, "vtkMRMLColorTableNode", "Straightened outline colours")
    colours.SetTypeToUser()
    colours.SetNumberOfColors(3)
    colours.SetColor(0, "outside", 0, 0, 0, 0)
    colours.SetColor(1, "prediction", *palette.rgb(palette.OUTLINE_COLOUR), 1)
    colours.SetColor(2, "proposed", *palette.rgb(preview.COLOUR), 1)
    node.GetDisplayNode().SetAndObserveColorNodeID(colours.GetID())
    node.GetDisplayNode().SetSliceIntersectionThickness(1)
