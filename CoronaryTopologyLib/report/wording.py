"""The words for a result, the same in the terminal, the report and Slicer."""

from dataclasses import dataclass
from typing import Literal

from ..anatomy.findings import Break
from ..evaluation.result import Result
from ..flow.findings import Lesion
from ..settings import POSITIVE_FFR, Artery, Position
from .decisions import ffr_table, flow_note, format_territory
from .headline import headline
from .numbers import UNDEFINED, format_ffr, format_metric

__all__ = [
    "DISCLAIMER",
    "UNDEFINED",
    "ffr_table",
    "flow_note",
    "format_ffr",
    "format_metric",
    "format_territory",
    "headline",
]

DISCLAIMER = "Research software, not a medical device. Its FFR is not validated against invasive FFR."


@dataclass(frozen=True)
class Finding:
    kind: Literal["gap", "truncated", "suspected", "broken junction", "lesion", "false join"]
    position_ras_mm: Position
    territory: Artery | None
    text: str


def findings(result: Result) -> list[Finding]:
    """Worst first: long breaks, lesions that make the case positive, then the lesser ones of each kind."""
    breaks = [Finding(each.kind, each.position_ras_mm, each.territory, _break_text(each)) for each in result.breaks]
    lesions = result.flow.prediction.lesions
    narrowed = [Finding("lesion", each.position_ras_mm, each.territory, _lesion_text(each)) for each in lesions]
    junctions = [
        Finding("broken junction", each.position_ras_mm, each.territory, "Its branches are no longer connected")
        for each in result.junctions
        if each.preserved is False
    ]
    joins = [
        Finding("false join", each.position_ras_mm, each.territories[0], _join_text(*each.territories))
        for each in result.false_joins
    ]
    ranked = [
        *((0 if each.cut_off_mm >= 20 else 2, finding) for each, finding in zip(result.breaks, breaks, strict=True)),
        *((1 if each.ffr <= POSITIVE_FFR else 4, finding) for each, finding in zip(lesions, narrowed, strict=True)),
        *((3, finding) for finding in junctions + joins),
    ]
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]


def _break_text(each: Break) -> str:
    what = {"gap": "A gap cuts off", "suspected": "A suspected gap cuts off", "truncated": "It ends early and lacks"}
    return f"{what[each.kind]} {each.cut_off_mm:.0f} mm of vessel"


def _lesion_text(lesion: Lesion) -> str:
    return (
        f"{lesion.diameter_stenosis:.0%} stenosis over {lesion.length_mm:.0f} mm; "
        f"FFR drops by {lesion.ffr_drop:.2f}, and is {format_ffr(lesion.ffr)} downstream"
    )


def _join_text(first: Artery, second: Artery) -> str:
    joined = f"two branches of the {first}" if first == second else f"the {first} to the {second}"
    return f"Joins {joined}, which the reference keeps apart"
