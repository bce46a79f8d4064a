"""Which case to look at first: the one whose decision a look is likeliest to change.

The weights are judged, not fitted. They order cases, and are no probabilities.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from ..decision.doubts import DOUBTS
from ..evaluation.result import Result
from ..flow.values import Flow, Territory
from ..settings import POSITIVE_FFR, Artery
from ..tables import Cell
from .outcome import Outcome

Sign = tuple[float, str]
"""Its weight, and a clause that can follow "because"."""

PLAIN_FAULT = 0.9
ANY_DOUBT = 0.5
WEIGHT_OF_DOUBT = {
    **dict.fromkeys(("gap", "truncated", "runs_on", "guessed_width", "no_flow"), PLAIN_FAULT),
    # These lie in the patient or in the scan as much as in the mask.
    **dict.fromkeys(("may_be_positive", "unread", "thin_artery", "unseen"), 0.15),
}
CLEAR_DIFFERENCE = 0.1
"""Between the mask's FFR and the CT's. Two that barely straddle the threshold stay close after any look."""
UNCHECKED = {"positive": 0.3, "negative": 0.05}
"""With no CTA: a mask invents a tight lesion more often than a healthy-looking one hides it."""
NEAR_THE_THRESHOLD, UNLIKE_THE_CT = 0.3, 0.2
NOTABLE = 0.02


def priority(result: Result, flow: Flow) -> dict[str, Cell]:
    """`flow` is the physiological model's."""
    own = flow.prediction
    by_artery = {artery: list(_signs(result, flow, artery)) for artery in own.territories}
    if own.decision == "positive":  # which it stays while any artery does
        signs = min(
            (by_artery[name] for name, each in own.territories.items() if each.decision == "positive"), key=_any
        )
    else:
        signs = max(by_artery.values(), key=_any, default=[])
    if flow.reference and flow.reference.decision != own.decision:
        signs = [(PLAIN_FAULT, f"the reference is {flow.reference.decision}"), *signs]
    if own.min_ffr is None:
        signs = [(PLAIN_FAULT, "no vessel has an FFR"), *signs]
    weight, reason = max(signs, key=lambda sign: sign[0], default=(0.0, ""))
    return {
        "review_priority": round(_any(signs), 4),
        "review_reason": reason if weight >= NOTABLE else "nothing stands out",
    }


def ranked(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """In the same order, with `review_rank`. Cases that readers have settled come last, and failed ones have none."""

    def urgency(at: int) -> tuple[float, ...]:
        each = outcomes[at]
        margin = abs((each.number("min_ffr") or 0) - POSITIVE_FFR)
        return each.pair.standing.is_settled, -(each.number("review_priority") or 0), margin

    order = sorted((at for at, each in enumerate(outcomes) if each.status == "ok"), key=urgency)
    ranks = {at: rank for rank, at in enumerate(order, 1)}
    return [
        replace(each, values=each.values | {"review_rank": ranks[at]}) if at in ranks else each
        for at, each in enumerate(outcomes)
    ]


def _any(signs: Sequence[Sign]) -> float:
    return 1 - prod(1 - weight for weight, _ in signs)


def _signs(result: Result, flow: Flow, artery: Artery) -> Iterator[Sign]:
    territory = flow.prediction.territories[artery]
    on_ct = flow.ct.territories.get(artery) if flow.ct else None
    for code in territory.doubt_codes:
        if territory.decision != "positive" or DOUBTS[code].gravity == "note":  # what a mask hides only lowers FFR
            yield _weight(code, territory, on_ct), _clause(flow, artery, code)
    if territory.decision not in UNCHECKED:
        return
    chance = territory.probability_positive or 0
    yield NEAR_THE_THRESHOLD * min(chance, 1 - chance), f"the {artery}'s FFR is near {POSITIVE_FFR:.2f}"
    if (agreement := result.metrics.ct_agreement) is not None:
        yield UNLIKE_THE_CT * (1 - agreement), f"the mask and the CT agree along {agreement:.0%} of the tree"
    elif not flow.reference:
        yield UNCHECKED[territory.decision], f"it is {territory.decision} by the mask alone"


def _weight(code: str, territory: Territory, on_ct: Territory | None) -> float:
    if code == "ct_differs" and on_ct:
        apart = abs((territory.min_ffr or 0) - (on_ct.min_ffr or 0))
        return PLAIN_FAULT * min(1, max(apart / CLEAR_DIFFERENCE, 1 / 3))
    return WEIGHT_OF_DOUBT.get(code, ANY_DOUBT)


def _clause(flow: Flow, artery: Artery, code: str) -> str:
    own = flow.prediction
    clauses = [clause for clause, each in zip(own.doubts, own.doubt_codes, strict=True) if each == code]
    return next((each for each in clauses if artery in each), clauses[0])
