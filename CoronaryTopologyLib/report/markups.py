"""Junctions as a Slicer markups file."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..evaluation.result import Result
from .findings import Finding
from .kinds import KINDS, Kind
from .palette import rgb

SCHEMA = "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
JUNCTION_KINDS = ("preserved", "broken", "junctions")


def write_junctions(result: Result, path: Path) -> None:
    """One point list for each state, because Slicer colours whole lists."""
    lists = [_point_list(KINDS[key], found) for key in JUNCTION_KINDS if (found := list(KINDS[key].find(result)))]
    document = {"@schema": SCHEMA, "markups": lists or [_point_list(KINDS["junctions"], [])]}
    path.write_text(json.dumps(document, indent=2), encoding="utf-8")


def _point_list(kind: Kind, found: Sequence[Finding]) -> dict[str, object]:
    shade = rgb(kind.colour)
    return {
        "type": "Fiducial",
        "name": kind.title,
        "coordinateSystem": "RAS",
        "coordinateUnits": "mm",
        "locked": True,
        "controlPoints": [
            {"id": str(number), "label": f"{each.territory or ''} {number}".strip(), "position": each.position_ras_mm}
            for number, each in enumerate(found, start=1)
        ],
        "display": {"color": shade, "selectedColor": shade, "pointLabelsVisibility": False},
    }
