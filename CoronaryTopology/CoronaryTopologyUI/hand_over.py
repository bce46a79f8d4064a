"""A vessel as a markups curve, for Slicer's other modules. It is the user's own: no later result changes it."""

from typing import Any

import numpy as np
import slicer

from .scene.sources import Source
from .scene.straight_vessel import StraightVessel

POINT_EVERY_MM = 2.0


def add_curve(vessel: StraightVessel, frame: Source) -> Any:
    name = slicer.mrmlScene.GenerateUniqueName(f"{vessel.course.name} centreline")
    curve = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsCurveNode", name)
    curve.CreateDefaultDisplayNodes()
    curve.GetDisplayNode().SetGlyphScale(1)
    along_mm = np.linspace(0, vessel.length_mm, round(vessel.length_mm / POINT_EVERY_MM) + 1)
    slicer.util.updateMarkupsControlPointsFromArray(curve, np.array([vessel.position(each) for each in along_mm]))
    curve.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
    return curve
