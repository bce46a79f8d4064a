"""The stenosis category of CAD-RADS 2.0 (Cury et al. 2022). Its plaque burden and other modifiers are not given."""

from dataclasses import dataclass

from ..decision.doubts import DOUBTS
from ..evaluation.result import Result
from .segment_table import Row

LEFT_MAIN = 5
TOLD_BY_THE_TABLE = ("may_be_positive", "ct_differs", "gap")
"""Any other doubt means that some of the tree may not have been seen."""


@dataclass(frozen=True)
class Category:
    code: str
    meaning: str

    def __str__(self) -> str:
        return f"CAD-RADS stenosis category {self.code}: {self.meaning}."


def stenosis_category(result: Result, rows: list[Row]) -> Category | None:
    """None unless the CT was read. As in CAD-RADS, N stands alone unless a stenosis of 50% or more was seen."""
    if result.flow.ct is None or not rows:
        return None
    doubts = [code for code in result.flow.prediction.doubt_codes if code not in TOLD_BY_THE_TABLE]
    is_partial = any(row.blind_spots for row in rows) or any(DOUBTS[code].gravity != "note" for code in doubts)
    worst, seen = max(row.stenosis for row in rows), _by_stenosis(rows)
    if not is_partial:
        return seen
    if worst < 0.5:
        return Category("N", "part of the tree could not be assessed, and the rest has no stenosis of 50% or more")
    return Category(f"{seen.code}/N", f"{seen.meaning}, and part of the tree could not be assessed")


def _by_stenosis(rows: list[Row]) -> Category:
    worst = max(row.stenosis for row in rows)
    severe = {artery for row in rows for share, artery in row.stenoses if share >= 0.7}
    if worst >= 1:
        return Category("5", "an occlusion")
    if any(row.number == LEFT_MAIN and row.stenosis >= 0.5 for row in rows):
        return Category("4B", "a left main stenosis of 50% or more")
    if severe >= {"LAD", "LCx", "RCA"}:
        return Category("4B", "stenoses of 70% or more in all three arteries")
    if worst >= 0.7:
        return Category("4A", "a stenosis of 70 to 99%")
    if worst >= 0.5:
        return Category("3", "a stenosis of 50 to 69%")
    if worst >= 0.25:
        return Category("2", "a stenosis of 25 to 49%")
    return Category("0 or 1", "no stenosis of 25% or more was seen")
