"""The centreline as a VTK model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from ..evaluation.result import Centreline
from ..settings import FlowModel


def centreline_polydata(centreline: Centreline) -> vtkPolyData:
    """In RAS mm, a polyline for each unbranched stretch. `ffr` and `flow_ml_s` are NaN where it is unperfused."""
    points, lines, polydata = vtkPoints(), vtkCellArray(), vtkPolyData()
    for point in centreline.points_ras_mm:
        points.InsertNextPoint(point)
    for stretch in _stretches(centreline.parent):
        lines.InsertNextCell(len(stretch), stretch)
    polydata.SetPoints(points)
    polydata.SetLines(lines)
    for name in ("radius_mm", "flow_ml_s", "ffr"):
        array = numpy_to_vtk(np.array(getattr(centreline, name), float), deep=True)
        array.SetName(name)
        polydata.GetPointData().AddArray(array)
    polydata.GetPointData().AddArray(_strings("name", [artery or "" for artery in centreline.artery]))
    polydata.GetPointData().SetActiveScalars("ffr")
    return polydata


def write_centreline(centreline: Centreline, model: FlowModel, path: Path, notes: Sequence[str] = ()) -> None:
    polydata = centreline_polydata(centreline)
    if model == "calibrated":  # a viewer's legend shows the array's name
        polydata.GetPointData().GetArray("ffr").SetName("calibrated_ffr")
    polydata.GetFieldData().AddArray(_strings("SPACE", ["RAS"]))  # without it, Slicer takes a model to be LPS
    if notes:
        polydata.GetFieldData().AddArray(_strings("notes", list(notes)))
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(polydata)
    writer.WriteToOutputStringOn()  # VTK would log a failure to write instead of raising it
    writer.Write()
    path.write_text(writer.GetOutputString(), encoding="utf-8")


def _stretches(parents: list[int]) -> list[list[int]]:
    stretches: list[list[int]] = []
    ending_at: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        if parent >= 0:
            if parent not in ending_at:
                stretches.append([parent])
            ending_at[node] = ending_at.pop(parent, stretches[-1])
            ending_at[node].append(node)
    return stretches


def _strings(name: str, values: list[str]) -> vtkStringArray:
    array = vtkStringArray()
    array.SetName(name)
    for value in values:
        array.InsertNextValue(value)
    return array
