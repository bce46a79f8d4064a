"""From FFR to a decision that admits what a mask cannot show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..findings.values import Break
from ..settings import POSITIVE_FFR, Artery
from .values import Decision, Territory, TreeFlow

LEAST_CUT_OFF_MM = 10.0
"""A break that loses less vessel than this leaves the decision standing."""


@dataclass(frozen=True)
class Uncertainty:
    """Something that may hide a tight stenosis or an occlusion."""

    artery: Artery | None
    """None if it bears on every artery."""
    clause: str
    """Can follow "because"."""

    def bears_on(self, artery: Artery) -> bool:
        return self.artery in (None, artery) or (self.artery == "LM" and artery != "RCA")


def uncertain_breaks(breaks: Iterable[Break]) -> list[Uncertainty]:
    return [
        Uncertainty(
            each.territory,
            f"the {each.territory} ends early, and the missing part cannot be judged"
            if each.kind == "truncated"
            else f"a gap in the {each.territory} may hide a tight stenosis or an occlusion",
        )
        for each in breaks
        if each.cut_off_mm >= LEAST_CUT_OFF_MM
    ]


def decided(flow: TreeFlow, uncertainties: list[Uncertainty]) -> TreeFlow:
    """What is hidden can only lower FFR, so an uncertainty overrules a negative and never a positive."""
    territories = {
        artery: _territory(artery, territory, [each.clause for each in uncertainties if each.bears_on(artery)])
        for artery, territory in flow.territories.items()
    }
    clauses = [each.clause for each in uncertainties]
    clauses += [str(each.decision_reason) for each in territories.values() if each.decision == "indeterminate"]
    decision, reason = _decide(flow.min_ffr, clauses or ["no vessel has an FFR"] * (flow.min_ffr is None))
    return replace(flow, territories=territories, decision=decision, decision_reason=reason)


def _territory(artery: Artery, territory: Territory, clauses: list[str]) -> Territory:
    if territory.status == "absent" or (territory.status == "perfused" and territory.min_ffr is None and not clauses):
        return territory
    if territory.status == "unperfused":
        clauses = [*clauses, f"no flow reaches most of the {artery}"]
    decision, reason = _decide(territory.min_ffr, clauses)
    return replace(territory, decision=decision, decision_reason=reason)


def _decide(ffr: float | None, clauses: list[str]) -> tuple[Decision, str]:
    if ffr is not None and ffr <= POSITIVE_FFR:
        return "positive", f"the minimum FFR is {POSITIVE_FFR:.2f} or less"
    if clauses or ffr is None:
        return "indeterminate", clauses[0] if clauses else "it has no FFR"
    return "negative", f"the minimum FFR is over {POSITIVE_FFR:.2f}, and nothing puts it in doubt"
