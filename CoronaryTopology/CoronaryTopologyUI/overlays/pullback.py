"""FFR or diameter along one artery, predicted beside reference, in Slicer's plot view."""

from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.kinds import KINDS
from CoronaryTopologyLib.report.numbers import ffr_name
from CoronaryTopologyLib.settings import POSITIVE_FFR, Artery, FlowModel

from ..scene import nodes
from ..scene.straight_vessel import StraightVessel

KEY = "pullback"
THRESHOLD = f"Threshold {POSITIVE_FFR:.2f}"
LEGEND_POINTS = 12
SERIES = {
    "Predicted": (palette.PREDICTION_COLOUR, slicer.vtkMRMLPlotSeriesNode.LineStyleSolid),
    "CT": ("#0A9BD6", slicer.vtkMRMLPlotSeriesNode.LineStyleSolid),
    "With stent": (KINDS["stents"].colour, slicer.vtkMRMLPlotSeriesNode.LineStyleSolid),
    "Reference": (KINDS["preserved"].colour, slicer.vtkMRMLPlotSeriesNode.LineStyleDash),
    THRESHOLD: (KINDS["breaks"].colour, slicer.vtkMRMLPlotSeriesNode.LineStyleDot),
}


def quantities(model: FlowModel) -> dict[str, str]:
    return {"ffr": ffr_name(model), "diameter_mm": "Diameter (mm)"}


def draw(result: Result, artery: Artery, quantity: str) -> Any:
    """Returns the chart."""
    vessel = StraightVessel.through(result, None, artery)
    curves = _curves(vessel, quantity) if vessel else {}
    chart = nodes.obtain(KEY, "vtkMRMLPlotChartNode", "Coronary pullback")
    chart.SetTitle(f"{artery} pullback" if curves else f"{artery}: no perfused vessel")
    chart.SetLegendFontSize(LEGEND_POINTS)
    chart.SetXAxisTitle("Distance from the ostium (mm)")
    chart.SetYAxisTitle(quantities(result.flow.model)[quantity])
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


def _curves(vessel: StraightVessel, quantity: str) -> dict[str, np.ndarray]:
    """The plot joins what points there are, so a gap in a mask must have a width of its own."""
    course, lines = vessel.course, {}
    for name, profile in (("Predicted", course.prediction), ("Reference", course.reference)):
        if profile:
            values = profile.read_ffr if quantity == "ffr" else np.nan_to_num(profile.diameter_mm)
            lines[name] = course.distance_mm, values
    others = vessel.ffrs if quantity == "ffr" else vessel.diameters_mm
    for name, whose in (("CT", "CT"), ("With stent", "stent")):
        if whose in others:
            lines[name] = vessel.frames.distance_mm, others[whose]
    curves = {}
    for name, (distance_mm, values) in lines.items():
        if len(shown := np.flatnonzero(values > 0)):
            curve = np.column_stack([distance_mm, values])[shown[0] : shown[-1] + 1]
            curves[name] = curve[np.isfinite(curve[:, 1])]
    return curves


def move_legend_aside(chart: Any) -> None:
    """Slicer puts it in the top right corner, where a healthy artery's FFR ends, and the scene has no say in that."""
    if slicer.util.mainWindow():
        layouts = slicer.app.layoutManager()
        for widget in map(layouts.plotWidget, range(layouts.plotViewCount)):
            if widget.mrmlPlotViewNode().GetPlotChartNodeID() == chart.GetID():
                widget.plotView().chart().GetLegend().SetInline(False)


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
