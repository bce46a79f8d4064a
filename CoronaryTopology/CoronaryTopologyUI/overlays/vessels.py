"""The centrelines as tubes: the prediction's coloured by FFR, its unperfused parts in grey, the reference's thin."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk

from CoronaryTopologyLib.evaluation.result import Centreline, Centrelines
from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.numbers import ffr_name
from CoronaryTopologyLib.report.polydata import centreline_polydata
from CoronaryTopologyLib.settings import FlowModel

from ..scene import nodes

TITLES = {"ffr": "Centreline by FFR", "unperfused": "Unperfused vessels", "reference": "Reference centreline"}
RADIUS_SHARE = 0.75  # keeps a tube inside its lumen, whose own surface may be shown too
REFERENCE_RADIUS_MM = 0.25


def draw(centrelines: Centrelines, model: FlowModel) -> None:
    predicted, reference = centrelines.prediction, centrelines.reference
    perfused = np.array([each is not None for each in predicted.ffr], bool)
    radii_mm = RADIUS_SHARE * np.array(predicted.radius_mm)
    _draw("ffr", _tubes(predicted, perfused, radii_mm), _style_by_ffr)
    coloured = nodes.find("ffr")
    if coloured and (legend := slicer.modules.colors.logic().GetColorLegendDisplayNode(coloured.GetDisplayNode())):
        legend.SetTitleText(ffr_name(model))
    _draw(
        "unperfused",
        _tubes(predicted, ~perfused, radii_mm),
        partial(nodes.style_model, colour=palette.UNPERFUSED_COLOUR),
    )
    everywhere = np.ones(len(reference.parent) if reference else 0, bool)
    tubes = reference and _tubes(reference, everywhere, everywhere * REFERENCE_RADIUS_MM)
    _draw("reference", tubes, partial(nodes.style_model, colour="#ffffff"))


def _draw(key: str, tubes: Any, style: Callable[[Any], None]) -> None:
    if tubes is None:
        nodes.remove(key)
    else:
        nodes.obtain(key, "vtkMRMLModelNode", f"Coronary: {TITLES[key]}", style).SetAndObservePolyData(tubes)


def _tubes(centreline: Centreline, shown: np.ndarray, radii_mm: np.ndarray) -> Any:
    """Round the shown points, or None if no two of them are linked."""
    points = centreline.points_ras_mm
    parents = [
        parent if shown[point] and points[point] != points[parent] else -1
        for point, parent in enumerate(centreline.parent)
    ]
    if max(parents, default=-1) < 0:
        return None
    polydata = centreline_polydata(replace(centreline, parent=parents, radius_mm=radii_mm.tolist()))
    polydata.GetPointData().SetActiveScalars("radius_mm")
    tubes = vtk.vtkTubeFilter()
    tubes.SetInputData(polydata)
    tubes.SetVaryRadiusToVaryRadiusByAbsoluteScalar()
    tubes.SetNumberOfSides(16)
    tubes.CappingOn()
    tubes.Update()
    return tubes.GetOutput()


def _style_by_ffr(node: Any) -> None:
    nodes.style_model(node, "#ffffff")
    colours = nodes.obtain("ffr_colours", "vtkMRMLProceduralColorNode", "FFR", _style_colours)
    display = node.GetDisplayNode()
    display.SetAndObserveColorNodeID(colours.GetID())
    display.SetActiveScalar("ffr", vtk.vtkAssignAttribute.POINT_DATA)
    display.SetScalarRangeFlag(display.UseColorNodeScalarRange)
    display.SetScalarVisibility(True)
    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(display)
    legend.SetLabelFormat("%.1f")
    legend.SetNumberOfLabels(6)
    legend.SetVisibility2D(False)
    legend.SetOrientation(legend.Horizontal)
    legend.SetSize(0.1, 0.45)  # across it and along it
    legend.SetPosition(0.06, 0.03)
    for text in (legend.GetLabelTextProperty(), legend.GetTitleTextProperty()):
        text.SetFontFamilyToArial()
        text.SetShadow(False)


def _style_colours(node: Any) -> None:
    node.SetType(node.User)
    node.SetHideFromEditors(False)  # or the Save dialog would leave it out
    for ffr, colour in palette.FFR_STOPS:
        node.GetColorTransferFunction().AddRGBPoint(ffr, *palette.rgb(colour))
