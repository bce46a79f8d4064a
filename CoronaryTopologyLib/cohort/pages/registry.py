"""What the summary of a cohort with no references shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..agreement import DECISIONS
from ..measures import MAIN_ARTERIES
from ..outcome import Outcome
from ..tables import kept_rows

COLOURS = {"positive": "#d55e00", "negative": "#0072b2", "indeterminate": "#b8bfc9"}


@dataclass(frozen=True)
class Cause:
    code: str
    first: int
    """The undecided cases of which it is the gravest doubt."""
    among: int
    """Those that have it at all."""
    example: str


def registry_context(outcomes: Sequence[Outcome], out: Path) -> dict[str, Any]:
    scored = [each for each in outcomes if each.status == "ok"]
    tallies = {"Cases": Counter(each.values["decision"] for each in scored)} if scored else {}
    vessels = Counter((row["artery"], row["decision"] or "indeterminate") for row in kept_rows(scored, out, "vessels"))
    tallies |= {name: Counter({each: vessels[name, each] for each in DECISIONS}) for name in MAIN_ARTERIES if scored}
    return {
        "headline": registry_headline(outcomes),
        "tallies": tallies,
        "causes": causes_of(outcomes),
        "doubt_codes": sorted({code for each in scored for code in str(each.values["doubt_codes"]).split()}),
        "has_ct": any(each.values["ct_checked"] for each in scored),
        "colours": COLOURS,
    }


def registry_headline(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(each.values["decision"] for each in outcomes if each.status == "ok")
    if not counts:
        return "No mask could be evaluated."
    noun = "case" if len({each.pair.case for each in outcomes}) == len(outcomes) else "mask"
    positive, negative, unsure = (counts[each] for each in DECISIONS)
    return (
        f"Of {counts.total():,} {noun}{'s' * (counts.total() != 1)}, {positive:,} {'is' if positive == 1 else 'are'} "
        f"positive, {negative:,} negative and {unsure:,} indeterminate."
    )


def causes_of(outcomes: Sequence[Outcome]) -> list[Cause]:
    """The commonest first."""
    undecided = [each.values for each in outcomes if each.values.get("cause")]
    causes = []
    for code, first in Counter(str(each["cause"]) for each in undecided).most_common():
        among = sum(code in (each["cause"], *str(each["doubt_codes"]).split()) for each in undecided)
        reasons = Counter(str(each["decision_reason"]) for each in undecided if each["cause"] == code)
        causes.append(Cause(code, first, among, reasons.most_common(1)[0][0]))
    return causes
