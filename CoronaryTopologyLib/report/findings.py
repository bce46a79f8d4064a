"""Findings in a cardiologist's words. Standard library only, like all that Slicer shows of a stored result."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from ..decision.signs import SAME_GAP_MM
from ..evaluation.result import Result
from ..findings.values import Break, Bridge, Place
from ..lumen.findings import Reading, Verdict
from ..settings import Artery, Position

LONG_BREAK_MM = 20.0
CT_SUGGESTS: dict[Verdict, str] = {
    "open": "The CT suggests that the artery is open",
    "narrowed": "The CT suggests that the artery is narrowed",
    "no lumen": "The CT suggests that the artery has no lumen",
    "unclear": "The CT is unclear",
}
BREAK_TITLES = {"gap": "Gap", "suspected": "Suspected gap", "truncated": "Early end"}


class Rank(IntEnum):
    """The order of the list, worst first."""

    LONG_BREAK = auto()
    CT_DIFFERS = auto()
    LIMITS_FLOW = auto()
    STENT = auto()
    SHORT_BREAK = auto()
    MISMATCH = auto()
    TOPOLOGY = auto()
    LESION = auto()
    OF_REFERENCE = auto()
    MILD = auto()
    DISMISSED = auto()
    UNLISTED = auto()


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    """Its key in `kinds.KINDS`."""
    title: str
    """What it is, such as "Suspected gap" or "Severe stenosis"."""
    text: str
    """Whole sentences."""
    label: str
    """A word or two, for a marker."""
    rank: Rank
    position_ras_mm: Position
    territory: Artery | None
    place: Place | None = None
    ends_ras_mm: tuple[Position, Position] | None = None
    source: object = None
    """The result's own `Break`, `Lesion` or the like."""

    @property
    def focus_ras_mm(self) -> Position:
        """Where to look: in a gap that is not open, the place where the CT shows least lumen."""
        reading = self.source.ct_reading if isinstance(self.source, Break) and self.source.ct != "open" else None
        return (reading.narrowest_ras_mm if reading else None) or self.position_ras_mm

    @property
    def where(self) -> str:
        """Such as "mid RCA, 48 mm from the ostium"."""
        if self.place is None:
            return self.territory or ""
        return f"{site(self.place, self.territory)}, {self.place.from_ostium_mm:.0f} mm from the ostium"

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.where}" if self.where else self.title


def site(place: Place | None, territory: Artery | None) -> str:
    """The segment if it is known, or else the artery."""
    if place is None:
        return territory or "tree"
    return f"{place.segment} (name unsure)" if place.unsure else place.segment


def is_bridged(each: Break, result: Result) -> bool:
    return _is_near(each.position_ras_mm, result.flow.prediction.bridges)


def breaks(result: Result) -> Iterator[Finding]:
    for each in result.breaks:
        if each.kind == "truncated":
            text = f"The segmentation stops here, and lacks {each.cut_off_mm:.0f} mm of the reference's vessel."
        else:
            text = f"The gap cuts off {each.cut_off_mm:.0f} mm of vessel, branches included."
            if is_bridged(each, result):
                text += " It was bridged for flow, as if it were open."
        if each.beyond_another:
            text += " It lies beyond another break, whose length includes this one's."
        if each.ct and each.ct_reading:
            text = f"{_ct_sentences(each.ct, each.ct_reading)} {text}"
        yield Finding(
            kind="breaks",
            title=BREAK_TITLES[each.kind],
            text=text,
            label=f"{each.territory} {BREAK_TITLES[each.kind].lower()}",
            rank=Rank.LONG_BREAK if each.cut_off_mm >= LONG_BREAK_MM else Rank.SHORT_BREAK,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            ends_ras_mm=each.ends_ras_mm,
            source=each,
        )


def fusions(result: Result) -> Iterator[Finding]:
    for each in result.flow.prediction.fusions:
        yield Finding(
            kind="fusions",
            title="Fused vessels",
            text=f"Over {each.length_mm:.0f} mm the segmentation seems to hold two vessels as one, such as the artery "
            "and a vein. That may hide a stenosis.",
            label=f"{each.territory} fused",
            rank=Rank.SHORT_BREAK,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            source=each,
        )


def false_joins(result: Result) -> Iterator[Finding]:
    for each in result.false_joins:
        first, second = each.territories
        joined = f"two branches of the {first}" if first == second else f"the {first} to the {second}"
        yield Finding(
            kind="false_joins",
            title="False join",
            text=f"It joins {joined}, which the reference keeps apart.",
            label=f"{first} joins {second}",
            rank=Rank.TOPOLOGY,
            position_ras_mm=each.position_ras_mm,
            territory=first,
            source=each,
        )


def junctions(kind: str, preserved: bool | None, result: Result) -> Iterator[Finding]:
    for each in result.junctions:
        if each.preserved is not preserved:
            continue
        title, text = "Junction", ""
        if preserved is False and _is_near(each.position_ras_mm, result.breaks):
            title, text = "Broken junction", "The break here parts the branches of this fork."
        elif preserved is False:
            title = "Mismatched fork"
            text = (
                "The centreline does not follow the reference's into every branch here, so BCS counts the junction as "
                "broken. A branch may be missing, or only displaced."
            )
        yield Finding(
            kind=kind,
            title=title,
            text=text,
            label=each.territory or "junction",
            rank=Rank.TOPOLOGY if preserved is False else Rank.UNLISTED,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            source=each,
        )


def _ct_sentences(verdict: Verdict, reading: Reading) -> str:
    text = f"{CT_SUGGESTS[verdict]}: {reading.reason}."
    if reading.before_hu is not None and reading.lowest_hu is not None and reading.after_hu is not None:
        text += (
            f" Attenuation is {reading.before_hu:.0f} HU before the gap, {reading.lowest_hu:.0f} at its lowest "
            f"and {reading.after_hu:.0f} after."
        )
    return text


def _is_near(position: Position, others: Iterable[Break | Bridge]) -> bool:
    return any(math.dist(position, each.position_ras_mm) <= SAME_GAP_MM for each in others)
