"""A result as a notebook shows it, and as DataFrames and figures. `Result`'s own methods call these."""

import math
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from ..errors import InputError
from ..evaluation.result import Centrelines, Result
from ..frames import data_frame
from . import wording
from .case_page import PICTURED_FINDINGS, pictures_of
from .html import figure_uri, render
from .kinds import listed
from .scan_views import Scan
from .tree_figures import overlay_figure

if TYPE_CHECKING:
    from pandas import DataFrame

AXES = ("r_mm", "a_mm", "s_mm")
FINDING_COLUMNS = ("number", "kind", "title", "artery", "segment", "from_ostium_mm", *AXES)
MEASURED = ("cut_off_mm", "diameter_stenosis")
"""Of a break, and of a lesion."""
OF_EACH_POINT = ("parent", "radius_mm", "flow_ml_s", "ffr", "read", "artery", "branch", "segment")


def result_html(result: Result) -> str:
    tree = overlay_figure(result, listed(result)[:PICTURED_FINDINGS]) if result.centrelines else None
    return render(
        "notebook.html",
        headline=wording.headline(result),
        cautions=wording.cautions(result),
        tree=figure_uri(tree) if tree else "",
    )


def findings_frame(result: Result) -> "DataFrame":
    rows = []
    for number, each in enumerate(listed(result), start=1):
        place = (each.place.segment, each.place.from_ostium_mm) if each.place else (None, None)
        values = number, each.kind, each.title, each.territory, *place, *each.position_ras_mm
        measured = {name: getattr(each.source, name, None) for name in MEASURED}
        rows.append(dict(zip(FINDING_COLUMNS, values, strict=True)) | measured | {"text": each.text})
    frame = data_frame(rows, [*FINDING_COLUMNS, *MEASURED, "text"])
    return frame.astype(dict.fromkeys(("from_ostium_mm", *MEASURED), float)).set_index("number")


def centreline_frame(result: Result, side: str) -> "DataFrame":
    line = vars(_centrelines(result)).get(side)
    if line is None:
        raise InputError(f"This result has no {side!r} centreline. Ask for the prediction's, or give a reference.")
    columns: dict[str, Any] = {name: [point[at] for point in line.points_ras_mm] for at, name in enumerate(AXES)}
    depths_mm: list[float] = []
    for point, parent in zip(line.points_ras_mm, line.parent, strict=True):
        depths_mm.append(0 if parent < 0 else depths_mm[parent] + math.dist(point, line.points_ras_mm[parent]))
    columns["from_start_mm"] = depths_mm
    columns |= {name: values for name in OF_EACH_POINT if (values := getattr(line, name)) or not line.parent}
    if line.ct:
        columns |= {"ct_radius_mm": line.ct.radius_mm, "ct_error_mm": line.ct.error_mm, "ct_ffr": line.ct.ffr}
    frame = data_frame(columns).astype({name: float for name in columns if name.endswith(("_mm", "_ml_s", "ffr"))})
    for artery, points in line.main_vessels.items():
        frame[f"main_{artery.lower()}"] = frame.index.isin(points)
    return frame.rename(columns={"ffr": "calibrated_ffr"}) if result.flow.model == "calibrated" else frame


def figures(result: Result) -> dict[str, Figure]:
    _centrelines(result)
    found = pictures_of(result, listed(result)[:PICTURED_FINDINGS], Scan.of(result), lambda figure, **_: figure)
    named = {**found.trees, **{f"finding {number}": each for number, each in found.close_ups.items()}}
    for name, figure in found.vessels:
        while name in named:  # two branches may share a name
            name += "'"
        named[name] = figure
    return named


def _centrelines(result: Result) -> Centrelines:
    if result.centrelines is None:
        raise InputError("This result was stored without its centrelines, as a cohort's are. Evaluate its mask again.")
    return result.centrelines
