"""Each virtual stent as a wire mesh round its vessel, of its true length and diameter."""

from typing import Any

import numpy as np
import vtk

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.flow.values import Stent
from CoronaryTopologyLib.report.kinds import KINDS

from ..scene import nodes
from ..scene.straight_vessel import StraightVessel
from . import markers, shapes

KEY = markers.halo_key("stents")
COLOUR = KINDS["stents"].colour
WIRES, PITCH_MM, WIRE_RADIUS_MM = 4, 9.0, 0.09


def draw(result: Result) -> None:
    wires = [wire for stent in result.flow.stents for wire in _wires(result, stent)]
    if not wires:
        nodes.remove(KEY)
        return
    joined, tubes = vtk.vtkStripper(), vtk.vtkTubeFilter()
    joined.SetInputData(shapes.polyline(np.concatenate(wires)))
    tubes.SetInputConnection(joined.GetOutputPort())
    tubes.SetRadius(WIRE_RADIUS_MM)
    tubes.SetNumberOfSides(5)
    tubes.Update()
    nodes.obtain(KEY, "vtkMRMLModelNode", "Coronary stents", _style).SetAndObservePolyData(tubes.GetOutput())


def _wires(result: Result, stent: Stent) -> list[np.ndarray]:
    """Helices that cross."""
    if not (vessel := StraightVessel.through(result, stent.ends_ras_mm[1], None)):
        return []
    frames, radius_mm = vessel.frames, stent.diameter_mm / 2
    first, last = (vessel.section(frames.distance_of(end)) for end in stent.ends_ras_mm)
    along_mm = frames.distance_mm[first : last + 1]
    turns = [2 * np.pi * (way * along_mm / PITCH_MM + wire / WIRES) for way in (1, -1) for wire in range(WIRES)]
    wires = (frames.to_ras(along_mm, radius_mm * np.cos(each), radius_mm * np.sin(each)) for each in turns)
    return [np.vstack([each, np.full(3, np.nan)]) for each in wires]


def _style(node: Any) -> None:
    nodes.style_model(node, COLOUR)
    node.SetSelectable(False)
    node.GetDisplayNode().SetAmbient(0.6)
    node.GetDisplayNode().SetVisibility2D(True)
