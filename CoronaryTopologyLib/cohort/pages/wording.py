"""The sentences about a cohort, the same in the terminal and in its summary."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median

from ...settings import WHOLE_HEART_ML_S
from ..agreement import DECISIONS
from ..files import listing
from ..outcome import Outcome, count_empty, defined


def headline(by_method: Mapping[str, Sequence[Outcome]]) -> str:
    """Methods are never pooled."""
    if not by_method:
        return "No prediction could be scored."
    if len(by_method) > 1:
        shares = [fmean(bool(each.breaks) for each in scored) for scored in by_method.values()]
        return f"Across {len(shares)} methods, from {min(shares):.0%} to {max(shares):.0%} of predictions have a break."
    (scored,) = by_method.values()
    broken = sum(bool(each.breaks) for each in scored)
    text = f"{broken:,} of {len(scored):,} scored predictions {'has' if broken == 1 else 'have'} a break"
    if agreed := defined(scored, "decision_agreement"):
        text += f"; the physiological decision is the reference's in {sum(agreed):,.0f} of {len(agreed):,}"
    return text + "."


def decisions_line(scored: Sequence[Outcome]) -> str:
    counts = Counter(each.values.get("decision") for each in scored)
    return f"The predictions' physiological decisions: {', '.join(f'{counts[each]:,} {each}' for each in DECISIONS)}."


def caveats(outcomes: Sequence[Outcome]) -> list[str]:
    """For means over the scored rows."""
    said = []
    if lost := sum(each.status != "ok" for each in outcomes):
        said.append(f"Rows that failed or are missing: {lost:,}. They are in no mean or figure.")
    if empty := count_empty(outcomes):
        said.append(
            f"Empty predictions: {empty:,}. They count as Dice 0, BCS 0 and a wrong decision, and have no distances."
        )
    return said


def void_predictions(outcomes: Sequence[Outcome]) -> list[str]:
    """For a comparison: the cases on which a method gets the worst score, and those that are in no table."""
    scored = {each.pair.case for each in outcomes if each.status == "ok"}
    cases = defaultdict(list)
    for each in outcomes:
        fault = {"missing": "no prediction", "error": "a prediction that failed", "ok": "an empty prediction"}
        if each.pair.case in scored and not each.number("betti0"):
            cases[each.pair.producer.method, fault[each.status]].append(each.pair.case)
    said = [
        f"{method} has {fault} for case {listing(own)}, and gets the worst score there."
        for (method, fault), own in cases.items()
    ]
    if any(fault == "no prediction" for _, fault in cases):
        said.append("--common-cases compares the methods only on the cases that all of them predicted.")
    if lost := list(dict.fromkeys(each.pair.case for each in outcomes if each.pair.case not in scored)):
        said.append(f"Cases on which no method could be scored, left out: {len(lost):,} ({listing(lost)}).")
    return said


def flow_note(scored: Sequence[Outcome]) -> str:
    flows = defined(scored, "flow_reference_ml_s")
    if not flows or scored[0].values["flow_model"] != "calibrated":
        return ""
    return (
        f"The calibrated model implies a median of {median(flows):.0f} mL/s in the references, where a heart draws "
        f"about {WHOLE_HEART_ML_S:.0f}."
    )
