"""Findings as points. Markups have no colour per point, so each kind is a node."""

from functools import partial
from typing import Any

import slicer
import vtk

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report.kinds import KINDS, marked
from CoronaryTopologyLib.report.palette import rgb
from CoronaryTopologyLib.settings import Position

from ..scene import nodes

HALO_RADIUS_MM = 5.5
Points = list[tuple[Position, str]]


def halo_key(key: str) -> str:
    return f"{key} halo"


def draw(result: Result) -> None:
    for key, findings in marked(result).items():
        if findings:
            _draw_kind(key, [(each.position_ras_mm, each.label) for each in findings])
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
    display.SetTextScale(2.6)
    display.GetTextProperty().SetShadow(False)


def _draw_kind(key: str, points: Points) -> None:
    """A halo is a ring in the slice views, which leaves the vessel visible."""
    kind = KINDS[key]
    name = f"Coronary {kind.title.lower()}"
    if kind.dot_mm:
        style, indent = partial(style_points, colour=kind.colour, size_mm=kind.dot_mm, labelled=False), ""
    else:  # a label starts at its point, and would cover the spot that it names
        style, indent = partial(style_points, colour="#ffffff", size_mm=0.5, labelled=True), " " * 7
    node = nodes.obtain(key, "vtkMRMLMarkupsFiducialNode", name, style)
    with slicer.util.NodeModify(node):
        node.SetLocked(True)
        node.RemoveAllControlPoints()
        for position, label in points:
            node.AddControlPoint(position, indent + label)
    if not kind.dot_mm:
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
