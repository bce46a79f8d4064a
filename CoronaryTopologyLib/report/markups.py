"""Junctions as a Slicer markups file."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..evaluation.result import Result
from ..settings import Position
from .palette import MARKER_COLOURS, rgb

SCHEMA = "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
JUNCTION_LISTS = {
    True: ("Preserved junctions", "preserved"),
    False: ("Broken junctions", "broken"),
    None: ("Junctions", "junction"),
}


def write_junctions(result: Result, path: Path) -> None:
    """One point list for each state, because Slicer colours whole lists."""
    lists = []
    for state, (name, colour) in JUNCTION_LISTS.items():
        points = [(each.territory or "", each.position_ras_mm) for each in result.junctions if each.preserved is state]
        if points:
            lists.append(_point_list(name, colour, points))
    document = {"@schema": SCHEMA, "markups": lists or [_point_list("Junctions", "junction", [])]}
    path.write_text(json.dumps(document, indent=2), encoding="utf-8")


def _point_list(name: str, colour: str, points: Sequence[tuple[str, Position]]) -> dict[str, object]:
    shade = rgb(MARKER_COLOURS[colour])
    return {
        "type": "Fiducial",
        "name": name,
        "coordinateSystem": "RAS",
        "coordinateUnits": "mm",
        "locked": True,
        "controlPoints": [
            {"id": str(number), "label": f"{territory} {number}".strip(), "position": position}
            for number, (territory, position) in enumerate(points, start=1)
        ],
        "display": {"color": shade, "selectedColor": shade, "pointLabelsVisibility": False},
    }
