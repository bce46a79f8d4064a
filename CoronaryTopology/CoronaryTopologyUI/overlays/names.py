"""Each named branch's name, halfway along it."""

from typing import Any

import slicer

from CoronaryTopologyLib.evaluation.result import Centreline
from CoronaryTopologyLib.evaluation.walks import named_points

from ..scene import nodes
from .markers import style_points

KEY = "branch_names"


def draw(centreline: Centreline) -> None:
    by_name = named_points(centreline)
    if not by_name:
        nodes.remove(KEY)
        return
    node = nodes.obtain(KEY, "vtkMRMLMarkupsFiducialNode", "Coronary branch names", _style)
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        for name, points in by_name.items():
            node.AddControlPoint(centreline.points_ras_mm[points[len(points) // 2]], f" {name}")


def _style(node: Any) -> None:
    style_points(node, "#BFC7D5", 0.5, labelled=True)
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetTextScale(2.1)
    display.GetTextProperty().SetBold(False)
    display.SetVisibility2D(False)
