"""Each SCCT segment's worst stenosis, or why it was not assessed. Once the CT is read, a stenosis is the CT's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..evaluation.result import Centreline, Result
from ..evaluation.walks import Walks
from ..naming.segments import SEGMENTS
from ..settings import Artery, Position
from .decisions import is_noise
from .numbers import format_stenosis
from .settled_findings import NOUNS

OTHER = 0  # the branches that have no SCCT segment
IN_EVERY_HEART = (1, 2, 6, 7, 8, 11)
GRADES = ((1.0, "occluded"), (0.7, "severe"), (0.5, "moderate"), (0.25, "mild"))
LEAST_MM = 3.0  # a segment with less than this to go by is not assessed
NOT_FOUND, TOO_THIN = "not in the mask", "under 1.5 mm wide"


@dataclass
class Row:
    number: int
    stenoses: list[tuple[float, Artery]] = field(default_factory=list)
    """By diameter, rounded as they are shown."""
    blind_spots: list[str] = field(default_factory=list)
    """Why a stenosis could have been missed here."""
    remarks: list[str] = field(default_factory=list)
    assessed: bool = False
    unsure: bool = False

    @property
    def name(self) -> str:
        return SEGMENTS.get(self.number, "other branches") + "?" * self.unsure

    @property
    def stenosis(self) -> float:
        return max((share for share, _ in self.stenoses), default=0.0)

    @property
    def grade(self) -> str | None:
        return next((grade for least, grade in GRADES if self.stenosis >= least), None)

    @property
    def finding(self) -> str:
        if self.grade == "occluded":
            return "Occluded"
        if self.grade:
            return f"{format_stenosis(self.stenosis)}, {self.grade}" + ", or more" * bool(self.blind_spots)
        if not self.assessed:
            return "Not assessed"
        return "Not fully assessed" if self.blind_spots else "None seen"

    @property
    def comment(self) -> str:
        return "; ".join(dict.fromkeys([*self.blind_spots, *self.remarks]))


def segment_rows(result: Result) -> list[Row]:
    """Empty for noise, and for a stored result that does not say where its segments lie."""
    line = result.centrelines.prediction if result.centrelines else None
    if line is None or not line.segment or is_noise(result):
        return []
    tree, flow = _Tree(line), result.flow.ct or result.flow.prediction
    rows = {number: Row(number) for number in (*SEGMENTS, OTHER)}
    for number, row in rows.items():
        nodes = [node for node, each in enumerate(tree.numbers) if each == number and line.artery[node]]
        _cover(row, tree, nodes)
        row.unsure = any(line.branch and line.branch[node] in flow.unsure_names for node in nodes)
    for position, share, artery in _stenoses(result):
        rows[tree.number_at(position)].stenoses.append((round(share, 2), artery))
    for ends, reason in _blind_spots(result):
        for number in tree.numbers_between(*ends):
            rows[number].blind_spots.append(reason)
    for lesion in (each for each in flow.lesions + flow.mild_lesions if each.by_reader):
        rows[tree.number_at(lesion.position_ras_mm)].remarks.append("measured by the reader")
    for gone in result.dismissed:
        rows[tree.number_at(gone.position_ras_mm)].remarks.append(f"the reader dismissed a {NOUNS[gone.kind]}")
    for each in result.mismatches:
        if each.kind in ("hidden stenosis", "false stenosis", "calcium") and max(each.mask_stenosis, each.ct_stenosis):
            rows[tree.number_at(each.position_ras_mm)].remarks.append(_of_the_mask(each.kind, each.mask_stenosis))
        if each.ct_stenosis >= 1:
            for number in tree.numbers_between(*each.ends_ras_mm) - {tree.number_at(each.position_ras_mm)}:
                rows[number].blind_spots.append("an occlusion may reach into it")
    return [row for row in rows.values() if row.number or row.grade or row.blind_spots]


def _of_the_mask(kind: str, stenosis: float) -> str:
    if kind == "calcium":
        return "calcium in the mask"
    return f"the mask has {format_stenosis(stenosis) if stenosis >= GRADES[-1][0] else 'none'}"


class _Tree:
    def __init__(self, line: Centreline) -> None:
        self.line, self.walks = line, Walks(line)
        self.numbers = [each or OTHER for each in line.segment or ()]

    def number_at(self, position: Position) -> int:
        return self.numbers[self._nearest(position)]

    def numbers_between(self, first: Position, last: Position) -> set[int]:
        ends = self._nearest(first), self._nearest(last)
        above, below = (set(self.walks.down_to(node)) for node in ends)
        return {self.numbers[node] for node in (*ends, *(above ^ below))}

    def length_mm(self, nodes: list[int]) -> float:
        points, parent = self.line.points_ras_mm, self.line.parent
        return sum(math.dist(points[node], points[parent[node]]) for node in nodes if parent[node] >= 0)

    def _nearest(self, position: Position) -> int:
        return min(range(len(self.numbers)), key=lambda node: math.dist(self.line.points_ras_mm[node], position))


def _cover(row: Row, tree: _Tree, nodes: list[int]) -> None:
    """How much of it can be judged. A thin or an absent branch counts neither way; a main artery must be seen."""
    line = tree.line
    reached = [node for node in nodes if line.ffr[node] is not None]
    wide = [node for node in reached if line.read[node]]
    shown = [node for node in wide if line.ct is None or line.ct.radius_mm[node] is not None]
    row.assessed = tree.length_mm(shown) > min(LEAST_MM, tree.length_mm(nodes) / 2)
    if tree.length_mm(nodes) - tree.length_mm(reached) >= LEAST_MM or (nodes and not reached):
        row.blind_spots.append("beyond a gap in the mask")
    elif not row.assessed and tree.length_mm(wide) > tree.length_mm(shown) + 1:
        row.blind_spots.append("the CT cannot show it")
    elif not row.assessed:
        is_missed = row.number in IN_EVERY_HEART and not nodes
        (row.blind_spots if is_missed else row.remarks).append(TOO_THIN if nodes else NOT_FOUND)


def _stenoses(result: Result) -> Iterator[tuple[Position, float, Artery]]:
    flow = result.flow.ct or result.flow.prediction
    for lesion in flow.lesions + flow.mild_lesions:
        yield lesion.position_ras_mm, min(lesion.diameter_stenosis, 0.99), lesion.territory
    for each in result.mismatches:
        if each.kind in ("hidden stenosis", "calcium"):
            yield each.position_ras_mm, each.ct_stenosis, each.territory
    for gap in result.breaks:
        if gap.ct_reading and gap.ct in ("narrowed", "no lumen"):
            share = 1.0 if gap.ct == "no lumen" else min(gap.ct_reading.diameter_stenosis or 0, 0.99)
            yield gap.ends_ras_mm[1] if gap.ends_ras_mm else gap.position_ras_mm, share, gap.territory


def _blind_spots(result: Result) -> Iterator[tuple[tuple[Position, Position], str]]:
    flow = result.flow.prediction
    for stretch in result.unseen:
        yield stretch.ends_ras_mm, "the CT cannot show all of it"
    for each in result.mismatches:
        if each.kind == "runs on":
            yield (each.position_ras_mm,) * 2, "it runs on beyond the mask"
        elif each.kind == "no vessel":
            yield each.ends_ras_mm, "the CT shows no lumen at its end"
    for gap in result.breaks:
        if gap.ct in (None, "unclear"):
            reason = "a gap in the mask" if gap.ends_ras_mm else "the mask ends early"
            yield gap.ends_ras_mm or (gap.position_ras_mm,) * 2, reason
    for position in result.settings.guessed_ras_mm:
        yield (position, position), "a mended width is a guess"
    for fusion in flow.fusions:
        yield (fusion.position_ras_mm,) * 2, "fused with another vessel"
    for artery, territory in flow.territories.items():
        ostium = flow.ostia_ras_mm.right if artery == "RCA" else flow.ostia_ras_mm.left
        path = result.centrelines.prediction.main_vessels.get(artery) if result.centrelines else None
        if "ostial_stenosis" in territory.doubt_codes and ostium:
            yield (ostium, ostium), "the ostium may be narrowed"
        if "short_artery" in territory.doubt_codes and result.centrelines and path:
            yield (result.centrelines.prediction.points_ras_mm[path[-1]],) * 2, "it ends early"
