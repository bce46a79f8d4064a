"""Findings as points. Markups have no colour per point, so each kind is a node."""

import math
from functools import partial
from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.report.kinds import KINDS, marked
from CoronaryTopologyLib.report.palette import rgb
from CoronaryTopologyLib.settings import Position

from ..scene import nodes
from . import shapes

HALO_RADIUS_MM, LESSER_HALO_MM = 5.5, 1.5
MOST_LABELS = 6
"""The worst findings get a label and a whole halo. Hundreds would hide the tree."""
LABELS_APART_MM = 20.0
CHOSEN = "chosen finding"
INDENT = " " * 7  # a label starts at its point, and would cover the spot that it names
Points = list[tuple[Position, str]]


def halo_key(key: str) -> str:
    return f"{key} halo"


def draw(result: Result) -> None:
    found = marked(result)
    worst = _worst([each for key, findings in found.items() for each in findings if not KINDS[key].dot_mm])
    for key, findings in found.items():
        if findings:
            _draw_kind(key, [(each.position_ras_mm, each.label * (each in worst)) for each in findings])
        else:
            remove(key)


def point_out(finding: Finding | None) -> None:
    """Labels the chosen finding, unless it is among those that have a label."""
    nodes.remove(CHOSEN)
    if not (finding and (marks := nodes.find(finding.kind))) or KINDS[finding.kind].dot_mm:
        return
    away_mm = np.linalg.norm(slicer.util.arrayFromMarkupsControlPoints(marks) - finding.position_ras_mm, axis=1)
    if not marks.GetNthControlPointLabel(away_mm.argmin()):
        node = nodes.obtain(CHOSEN, "vtkMRMLMarkupsFiducialNode", "Chosen finding", _style_label)
        node.SetSaveWithScene(False)
        node.GetDisplayNode().SetSaveWithScene(False)
        node.AddControlPoint(finding.position_ras_mm, f"  {finding.label}")
        node.SetAndObserveTransformNodeID(marks.GetTransformNodeID())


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


def _worst(findings: list[Finding]) -> list[Finding]:
    """Of many, only those whose labels lie apart."""
    if len(findings) <= MOST_LABELS:
        return findings
    worst: list[Finding] = []
    for each in sorted(findings, key=lambda each: each.rank):
        if all(math.dist(each.position_ras_mm, other.position_ras_mm) > LABELS_APART_MM for other in worst):
            worst.append(each)
    return worst[:MOST_LABELS]


def _draw_kind(key: str, points: Points) -> None:
    """A halo is a ring in the slice views, which leaves the vessel visible."""
    kind = KINDS[key]
    name = f"Coronary {kind.title.lower()}"
    dots = partial(style_points, colour=kind.colour, size_mm=kind.dot_mm or 0, labelled=False)
    node = nodes.obtain(key, "vtkMRMLMarkupsFiducialNode", name, dots if kind.dot_mm else _style_label)
    with slicer.util.NodeModify(node):
        node.SetLocked(True)
        node.RemoveAllControlPoints()
        for position, label in points:
            node.SetNthControlPointLabel(node.AddControlPoint(position), label and INDENT + label)
    if not kind.dot_mm:
        halo = nodes.obtain(
            halo_key(key), "vtkMRMLModelNode", f"{name}, halos", partial(_style_halo, colour=kind.colour)
        )
        radii_mm = [HALO_RADIUS_MM if label else LESSER_HALO_MM for _, label in points]
        halo.SetAndObservePolyData(shapes.balls([position for position, _ in points], radii_mm))


def _style_label(node: Any) -> None:
    style_points(node, "#ffffff", 0.5, labelled=True)
    node.SetLocked(True)


def _style_halo(node: Any, colour: str) -> None:
    nodes.style_model(node, colour)
    node.SetSelectable(False)  # so that a correction is placed on the vessel inside
    display = node.GetDisplayNode()
    display.SetOpacity(0.25)
    display.SetAmbient(0.6)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
