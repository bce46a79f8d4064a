"""Junctions, breaks and lesions as points. Markups have no colour per point, so each kind is a node."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import slicer
import vtk

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report.palette import MARKER_COLOURS, rgb
from CoronaryTopologyLib.settings import Position

from . import nodes

HALO_RADIUS_MM = 5.5
Points = list[tuple[Position, str]]


@dataclass(frozen=True)
class Kind:
    """Kinds differ in size or label as well as in colour."""

    title: str
    colour: str
    size_mm: float | None = None
    """Without a size, it has a label and a halo: a ring in the slice views, which leaves the vessel visible."""


KINDS = {
    "breaks": Kind("Breaks", MARKER_COLOURS["break"]),
    "lesions": Kind("Lesions", MARKER_COLOURS["lesion"]),
    "false_joins": Kind("False joins", MARKER_COLOURS["false join"]),
    "broken": Kind("Broken junctions", MARKER_COLOURS["broken"], 6),
    "preserved": Kind("Preserved junctions", MARKER_COLOURS["preserved"], 4.2),
    "junctions": Kind("Junctions", MARKER_COLOURS["junction"], 4.2),
}


def halo_key(key: str) -> str:
    return f"{key} halo"


def draw(result: Result) -> None:
    for key, points in _points(result).items():
        if points:
            _draw_kind(key, points)
        else:
            remove(key)


def remove(key: str) -> None:
    nodes.remove(key)
    nodes.remove(halo_key(key))


def style_points(node: Any, colour: str, size_mm: float, *, labelled: bool) -> None:
    display = node.GetDisplayNode()
    display.SetColor(rgb(colour))
    display.SetSelectedColor(rgb(colour))
    display.SetGlyphType(display.Sphere3D)
    display.SetUseGlyphScale(False)
    display.SetGlyphSize(size_mm)
    display.SetOccludedVisibility(True)
    display.SetOccludedOpacity(0.7)
    display.SetPointLabelsVisibility(labelled)
    display.SetTextScale(2.8)
    display.GetTextProperty().SetShadow(False)


def _points(result: Result) -> dict[str, Points]:
    def junctions(preserved: bool | None) -> Points:
        chosen = (each for each in result.junctions if each.preserved is preserved)
        return [(each.position_ras_mm, each.territory or "junction") for each in chosen]

    lesions = result.flow.prediction.lesions
    return {
        "breaks": [(each.position_ras_mm, f"{each.territory} {each.kind}") for each in result.breaks],
        "lesions": [(each.position_ras_mm, f"{each.territory} {each.diameter_stenosis:.0%}") for each in lesions],
        "false_joins": [(each.position_ras_mm, "{} joins {}".format(*each.territories)) for each in result.false_joins],
        "broken": junctions(False),
        "preserved": junctions(True),
        "junctions": junctions(None),
    }


def _draw_kind(key: str, points: Points) -> None:
    kind = KINDS[key]
    name = f"Coronary {kind.title.lower()}"
    if kind.size_mm:
        style, indent = partial(style_points, colour=kind.colour, size_mm=kind.size_mm, labelled=False), ""
    else:  # a label starts at its point, and would cover the spot that it names
        style, indent = partial(style_points, colour="#ffffff", size_mm=0.5, labelled=True), " " * 7
    node = nodes.obtain(key, "vtkMRMLMarkupsFiducialNode", name, style)
    with slicer.util.NodeModify(node):
        node.SetLocked(True)
        node.RemoveAllControlPoints()
        for position, label in points:
            node.AddControlPoint(position, indent + label)
    if not kind.size_mm:
        halo = nodes.obtain(
            halo_key(key), "vtkMRMLModelNode", f"{name}, halos", partial(_style_halo, colour=kind.colour)
        )
        halo.SetAndObservePolyData(_spheres(points))


def _spheres(points: Points) -> Any:
    together = vtk.vtkAppendPolyData()
    for position, _ in points:
        sphere = vtk.vtkSphereSource()
        sphere.SetCenter(position)
        sphere.SetRadius(HALO_RADIUS_MM)
        sphere.SetThetaResolution(32)
        sphere.SetPhiResolution(32)
        together.AddInputConnection(sphere.GetOutputPort())
    together.Update()
    return together.GetOutput()


def _style_halo(node: Any, colour: str) -> None:
    nodes.style_model(node, colour)
    node.SetSelectable(False)  # so that a correction is placed on the vessel inside
    display = node.GetDisplayNode()
    display.SetOpacity(0.25)
    display.SetAmbient(0.6)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
