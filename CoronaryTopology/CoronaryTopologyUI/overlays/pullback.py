"""FFR or diameter along one artery, predicted beside reference, in Slicer's plot view."""

from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib.evaluation.result import Centrelines
from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.kinds import KINDS
from CoronaryTopologyLib.report.pullback import pullback
from CoronaryTopologyLib.settings import POSITIVE_FFR, Artery

from ..scene import nodes

KEY = "pullback"
QUANTITIES = {"ffr": "FFR", "diameter_mm": "Diameter (mm)"}
THRESHOLD = f"FFR {POSITIVE_FFR:.2f}"
SERIES = {
    "Predicted": (palette.PREDICTION_COLOUR, slicer.vtkMRMLPlotSeriesNode.LineStyleSolid),
    "Reference": (KINDS["preserved"].colour, slicer.vtkMRMLPlotSeriesNode.LineStyleDash),
    THRESHOLD: (KINDS["breaks"].colour, slicer.vtkMRMLPlotSeriesNode.LineStyleDot),
}


def draw(centrelines: Centrelines, artery: Artery, quantity: str) -> Any:
    """Returns the chart."""
    curves = {}
    for name, centreline in (("Predicted", centrelines.prediction), ("Reference", centrelines.reference)):
        if centreline and centreline.main_paths.get(artery):
            along = pullback(centreline, artery)
            curve = np.array([along.distance_mm, getattr(along, quantity)], float).T
            curves[name] = curve[np.isfinite(curve[:, 1])]
    curves = {name: curve for name, curve in curves.items() if len(curve)}
    chart = nodes.obtain(KEY, "vtkMRMLPlotChartNode", "Coronary pullback")
    chart.SetTitle(f"{artery} pullback" if curves else f"{artery}: no perfused vessel")
    chart.SetXAxisTitle("Distance from the ostium (mm)")
    chart.SetYAxisTitle(QUANTITIES[quantity])
    if curves and quantity == "ffr":
        length_mm = max(curve[-1, 0] for curve in curves.values())
        curves[THRESHOLD] = np.array([[0, POSITIVE_FFR], [length_mm, POSITIVE_FFR]])
        # Left to itself, the axis ends at the lowest value, and hides the threshold's line if that is it.
        chart.SetYAxisRange(min(curve[:, 1].min() for curve in curves.values()) - 0.05, 1.01)
    chart.SetYAxisRangeAuto(THRESHOLD not in curves)
    chart.RemoveAllPlotSeriesNodeIDs()
    for name in SERIES:
        if name in curves:
            chart.AddAndObservePlotSeriesNodeID(_series(name, curves[name], quantity).GetID())
        else:
            _remove_series(name)
    return chart


def empty() -> None:
    """The chart stays, as a plot view without one is black."""
    if chart := nodes.find(KEY):
        chart.RemoveAllPlotSeriesNodeIDs()
        chart.SetTitle("This prediction is not evaluated yet")
    for name in SERIES:
        _remove_series(name)


def _series(name: str, curve: np.ndarray, quantity: str) -> Any:
    table = nodes.obtain(f"{name} table", "vtkMRMLTableNode", f"Coronary pullback, {name}")
    slicer.util.updateTableFromArray(table, curve, ["distance_mm", quantity])
    series = nodes.obtain(f"{name} series", "vtkMRMLPlotSeriesNode", name)
    colour, line = SERIES[name]
    with slicer.util.NodeModify(series):
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetXColumnName("distance_mm")
        series.SetYColumnName(quantity)
        series.SetPlotType(series.PlotTypeScatter)
        series.SetMarkerStyle(series.MarkerStyleNone)
        series.SetLineStyle(line)
        series.SetColor(*palette.rgb(colour))
    return series


def _remove_series(name: str) -> None:
    nodes.remove(f"{name} series")
    nodes.remove(f"{name} table")
