"""The library's sentences in the panel's words: no options of the command line, and no coordinates."""

import math
import re
from itertools import pairwise

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.evaluation.walks import Walks
from CoronaryTopologyLib.report.headline import cautions as all_cautions
from CoronaryTopologyLib.report.headline import sentences

IN_PANEL_WORDS = {
    "use --align index": "set Alignment to index, under Advanced",
    "Use --align index": "Set Alignment to index, under Advanced",
    "--align index": "Alignment by index",
    "with --label": "in the list beside its name",
    ", in RAS mm": "",
    " RAS mm": " mm",
}
LISTED = ("runs_on", "no_vessel", "unseen", "fusion")
BASIS = ("The mask was not checked", "The reader")
COORDINATES = re.compile(r"R,A,S (-?\d+),(-?\d+),(-?\d+)|\((-?\d+), (-?\d+), (-?\d+)\)(?=, because)")


def plain(text: str, result: Result | None = None) -> str:
    for option, words in IN_PANEL_WORDS.items():
        text = text.replace(option, words)
    if not (result and result.centrelines and result.centrelines.prediction.points_ras_mm):
        return text
    return COORDINATES.sub(lambda found: _place(result, [int(each) for each in found.groups() if each]), text)


def lead(result: Result) -> str:
    """The decision and what it rests on, after any doubt about the whole mask. The table and the list say the rest."""
    said = sentences(result)
    count = len(said) if result.flow.model == "calibrated" else 1 + said[0].startswith("Check this")
    return plain(" ".join([*said[:count], *(each for each in said[count:] if each.startswith(BASIS))]), result)


def cautions(result: Result) -> list[str]:
    """But for the doubts that the list of findings gives already."""
    flow, broken = result.flow.prediction, {each.territory for each in result.breaks}
    listed = [
        f"In doubt: {doubt}."
        for doubt, code in zip(flow.doubts, flow.doubt_codes, strict=False)
        if code in LISTED or (code in ("gap", "truncated") and any(f"the {artery} " in doubt for artery in broken))
    ]
    return [plain(each, result) for each in all_cautions(result) if each not in listed]


def _place(result: Result, position: list[int]) -> str:
    assert result.centrelines is not None
    line = result.centrelines.prediction
    points = line.points_ras_mm
    node = min(range(len(points)), key=lambda each: math.dist(points[each], position))
    if not line.artery[node]:
        return "a loose piece"
    name = line.branch[node] if line.branch and line.branch[node] not in (None, "other") else line.artery[node]
    along_mm = sum(math.dist(points[a], points[b]) for a, b in pairwise(Walks(line).down_to(node)))
    return f"the {name}, {along_mm:.0f} mm from the ostium"
