"""Fills in what a result of format 1 lacks, so that nothing else has to ask. No stored value changes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..decision.doubts import Doubt
from ..decision.rule import decide, doubts_of_breaks
from ..findings.values import Break
from ..flow.values import Flow, Paper, TreeFlow
from ..settings import ARTERIES
from .result import Centreline, Centrelines, Result
from .walks import Walks

SAME_POINT_MM = 0.75


def from_format_1(result: Result) -> Result:
    flow, lines = result.flow, result.centrelines
    if lines:
        lines = Centrelines(
            prediction=_whole(lines.prediction, flow.prediction, result.breaks),
            reference=_whole(lines.reference, flow.reference, ()) if lines.reference and flow.reference else None,
        )
    return replace(result, flow=_flow(flow, result.breaks), centrelines=lines)


def _flow(flow: Flow, breaks: Sequence[Break]) -> Flow:
    if flow.model == "physiological":
        return replace(
            flow,
            prediction=_decided(flow.prediction, breaks),
            reference=flow.reference and _decided(flow.reference, ()),
        )
    reference_ffr = flow.reference.min_ffr if flow.reference else None
    paper = Paper(prediction=flow.prediction.min_ffr, reference=reference_ffr, agreement=flow.agreement)
    return replace(flow, paper=paper)


def _decided(flow: TreeFlow, breaks: Sequence[Break]) -> TreeFlow:
    """0.1.0 made no decisions."""
    if flow.decision:
        return flow
    doubts = [*(Doubt("input", None, {"cause": each}) for each in flow.doubts), *doubts_of_breaks(breaks)]
    return replace(decide(flow, doubts), doubts=flow.doubts, doubt_codes=())


def _whole(line: Centreline, flow: TreeFlow, breaks: Sequence[Break]) -> Centreline:
    line = replace(
        line, read=line.read or _read(line, flow), links=_links(line, breaks) if flow.total_flow_ml_s else []
    )
    walks, vessels = Walks(line), {}
    for artery in ARTERIES[1:]:
        if own := [node for node, branch in enumerate(line.branch or ()) if branch == artery]:
            vessels[artery] = walks.down_to(own[-1])
        elif artery in line.artery:
            vessels[artery] = walks.through((line.main_paths.get(artery) or [line.artery.index(artery)])[-1])
    return replace(line, main_vessels=vessels)


def _read(line: Centreline, flow: TreeFlow) -> list[bool]:
    """What lies below its artery's minimum cannot have counted."""
    floors = {artery: round(each.min_ffr or flow.min_ffr or 0, 4) for artery, each in flow.territories.items()}
    return [
        ffr is not None and ffr >= (floors.get(artery, 0) if artery else 0)
        for ffr, artery in zip(line.ffr, line.artery, strict=True)
    ]


def _links(line: Centreline, breaks: Sequence[Break]) -> list[tuple[int, int]]:
    """A piece that has a name but no flow continues an earlier point: where its break starts, or the nearest."""
    points, links = line.points_ras_mm, []
    gaps = [each.ends_ras_mm for each in breaks if each.ends_ras_mm]
    for root, parent in enumerate(line.parent):
        if root and parent < 0 and line.artery[root] and line.ffr[root] is None:
            stop = next((near for near, far in gaps if math.dist(points[root], far) <= SAME_POINT_MM), points[root])
            distances_mm = [math.dist(point, stop) for point in points[:root]]
            links.append((distances_mm.index(min(distances_mm)), root))
    return links
