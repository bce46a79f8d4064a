"""The one place where FFR and the doubts become a decision."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..findings.values import Break
from ..flow.values import Decision, Territory, TreeFlow
from ..settings import ARTERIES, POSITIVE_FFR, Artery
from .doubts import DOUBTS, Doubt

LEAST_CUT_OFF_MM = 10.0
"""A break that loses less vessel than this leaves the decision standing."""
MOST_CHANCE = 0.25
"""An artery whose FFR is likelier than this to be positive is not negative."""


def doubts_of_breaks(breaks: Iterable[Break]) -> list[Doubt]:
    return [
        Doubt("truncated" if each.kind == "truncated" else "gap", each.territory, _side_branch(each))
        for each in breaks
        if each.cut_off_mm >= LEAST_CUT_OFF_MM
    ]


def _side_branch(found: Break) -> dict[str, str]:
    if found.place is None or found.place.branch in ARTERIES:
        return {}
    return {"vessel": f"a branch of the {found.territory}"}


def decide(flow: TreeFlow, doubts: list[Doubt], ct_checked: bool = False) -> TreeFlow:
    """Each artery is decided by its FFR and the doubts that bear on it, and the case by its arteries."""
    for artery, territory in flow.territories.items():
        if not any(each.bears_on(artery) and each.kind.gravity != "note" for each in doubts):
            doubts = doubts + _doubts_of_territory(artery, territory)
    doubts = in_order(doubts)
    verdicts = {
        artery: _verdict(territory.min_ffr, [each for each in doubts if each.bears_on(artery)], ct_checked)
        for artery, territory in flow.territories.items()
    }
    territories = {
        artery: replace(territory, decision=verdicts[artery][0], decision_reason=verdicts[artery][1])
        if territory.status != "absent" and (territory.min_ffr is not None or artery != "LM")
        else territory
        for artery, territory in flow.territories.items()
    }
    for artery, territory in territories.items():
        codes = dict.fromkeys(each.code for each in doubts if each.bears_on(artery))
        territories[artery] = replace(territory, doubt_codes=tuple(codes))
    positive = [each for each in verdicts.values() if each[0] == "positive"]
    decision, reason = positive[0] if positive else _verdict(flow.min_ffr, doubts, ct_checked)
    return replace(doubted(flow, doubts), territories=territories, decision=decision, decision_reason=reason)


def decided_as(flow: TreeFlow, decided: TreeFlow) -> TreeFlow:
    """The CT's flow has no decisions of its own: there is one for the mask and the CT together."""

    def verdict(of: TreeFlow | Territory) -> dict[str, Any]:
        return {"decision": of.decision, "decision_reason": of.decision_reason, "doubt_codes": of.doubt_codes}

    territories = {name: replace(flow.territories[name], **verdict(each)) for name, each in decided.territories.items()}
    return replace(flow, territories=territories, doubts=decided.doubts, **verdict(decided))


def doubted(flow: TreeFlow, doubts: list[Doubt]) -> TreeFlow:
    listed = {each.clause: each.code for each in in_order(doubts)}
    return replace(flow, doubts=tuple(listed), doubt_codes=tuple(listed.values()))


def in_order(doubts: list[Doubt]) -> list[Doubt]:
    return sorted(doubts, key=lambda each: list(DOUBTS).index(each.code))


def _doubts_of_territory(artery: Artery, territory: Territory) -> list[Doubt]:
    """Asked only of an artery that nothing else puts in doubt, so that one cause is not given twice."""
    if territory.status == "absent":
        return [Doubt("missing_artery", artery)]
    if territory.status == "unperfused":
        return [Doubt("no_flow", artery)]
    if territory.min_ffr is None:
        return [] if artery == "LM" else [Doubt("unread", artery)]
    chance = territory.probability_positive or 0
    if territory.min_ffr > POSITIVE_FFR and chance > MOST_CHANCE:
        return [Doubt("may_be_positive", artery, {"chance": chance})]
    return []


def _verdict(ffr: float | None, doubts: list[Doubt], ct_checked: bool) -> tuple[Decision, str]:
    """What a mask hides can only lower FFR, so most doubts overrule a negative and never a positive."""
    basis = "by the mask and by the CT" if ct_checked else "by the mask, which was not checked against a CT"
    grave = [each for each in doubts if each.kind.gravity != "note"]
    if ffr is not None and ffr <= POSITIVE_FFR and not any(each.kind.gravity == "voids" for each in grave):
        return "positive", f"the minimum FFR is {POSITIVE_FFR:.2f} or less {basis}"
    if grave or ffr is None:
        return "indeterminate", grave[0].clause if grave else "no vessel has an FFR"
    return "negative", f"the minimum FFR is over {POSITIVE_FFR:.2f} {basis}, and nothing puts it in doubt"
