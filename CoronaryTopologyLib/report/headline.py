"""A result in a few sentences. Whatever makes it unsure comes before any number."""

from ..evaluation.result import Result
from ..flow.values import TreeFlow
from .decisions import THRESHOLD, cut_arteries, tree_flows, verdict
from .findings import CT_SUGGESTS, is_bridged, site
from .numbers import format_ffr, format_metric, format_stenosis

BREAK_VERBS = {
    "gap": "has a gap that cuts off",
    "suspected": "has a suspected gap that cuts off",
    "truncated": "ends early and lacks",
}


def headline(result: Result) -> str:
    return " ".join(sentences(result))


def sentences(result: Result) -> list[str]:
    """The most important first."""
    flows = tree_flows(result)
    predicted, reference = flows["Prediction"], flows.get("Reference")
    doubts = [*predicted.doubts, *(f"in the reference {each}" for each in (reference.doubts if reference else ()))]
    caveat = [f"Check this result, because {doubts[0]}"] if doubts else []
    found = structure(result)
    if not result.metrics.betti0:
        clauses = ["The segmentation is empty, so there is no FFR and no decision"]
    elif result.flow.model == "calibrated":
        clauses = [*caveat, *found, _comparison(result)]
    elif predicted.decision == "indeterminate":
        caveat = [each for each in caveat if doubts[0] != predicted.decision_reason]
        clauses = [f"Indeterminate, because {predicted.decision_reason}", *caveat, *found]
        if predicted.min_ffr is not None:
            clauses.append(f"As segmented, the minimum FFR is {format_ffr(predicted.min_ffr)}")
    else:
        clauses = [*caveat, _decision(predicted), *found]
    if stented := flows.get("With stent"):
        clauses.append(f"After virtual stenting, the minimum FFR is {verdict(stented.min_ffr, stented.decision)}")
    if reference and reference.decision:
        clauses.append(_reference(predicted, reference))
    return [f"{clause}." for clause in clauses]


def names_note(result: Result) -> str:
    """The dominance, and which names to check. Empty if the result has neither."""
    flow, note = result.flow.prediction, []
    if flow.dominance:
        kind = "co-dominant" if flow.dominance == "shared" else f"{flow.dominance}-dominant"
        verb = "is of unsure dominance, and may be" if flow.dominance_unsure else "is"
        note.append(f"The circulation {verb} {kind}.")
    if flow.unsure_names:
        note.append(f"These names are unsure: {', '.join(flow.unsure_names)}.")
    return " ".join(note)


def _decision(flow: TreeFlow) -> str:
    lowest = next((artery for artery, each in flow.territories.items() if each.min_ffr == flow.min_ffr), None)
    frail = ", though a small change of flow or width could reverse that" if flow.range_crosses_threshold else ""
    where = f", in the {lowest}" if lowest else ""
    return f"{str(flow.decision).capitalize()}{frail}: the minimum FFR is {format_ffr(flow.min_ffr)}{where}"


def _reference(predicted: TreeFlow, reference: TreeFlow) -> str:
    if reference.decision == "indeterminate":
        return f"The reference is indeterminate, because {reference.decision_reason}"
    stance = "agrees: it is" if reference.decision == predicted.decision else "disagrees: it is"
    verb = "is" if predicted.decision == "indeterminate" else stance
    return f"The reference {verb} {reference.decision}, at {format_ffr(reference.min_ffr)}"


def _comparison(result: Result) -> str:
    flow, predicted = result.flow, result.flow.prediction
    if predicted.min_ffr is None:
        return "There is no FFR" + (", which counts as disagreement" if flow.agreement is False else "")
    if flow.reference is None or flow.agreement is None:
        return "The reference has no FFR to compare with"
    cut = " and ".join(", ".join(cut_arteries(predicted)).rsplit(", ", 1))
    unread = f", but no flow reaches the cut-off part of the {cut}" if cut and flow.agreement else ""
    stance, side = ("agrees", "the same side") if flow.agreement else ("disagrees", "opposite sides")
    minima = f"{format_ffr(predicted.min_ffr)} against {format_ffr(flow.reference.min_ffr)}"
    return f"The calibrated FFR {stance} with the reference's ({minima}, on {side} of {THRESHOLD}){unread}"


def structure(result: Result) -> list[str]:
    """The worst break and the tightest lesion, as clauses."""
    metrics, has_reference = result.metrics, result.flow.reference is not None
    if result.breaks:
        worst, count = result.breaks[0], len(result.breaks)
        clause = f"The {site(worst.place, worst.territory)} {BREAK_VERBS[worst.kind]} {worst.cut_off_mm:.0f} mm"
        clause += " but is bridged for flow" if is_bridged(worst, result) else ""
        clause += f", the worst of {count} breaks" if count > 1 else ""
    else:
        clause = "No vessel is cut off" if has_reference else "No gap is suspected"
        if unmatched := (metrics.junctions or 0) - (metrics.junctions_preserved or 0):
            clause += (
                f", though the centreline departs from the reference's at {unmatched} of {metrics.junctions} forks"
            )
    clauses = [clause + (f" (Dice {format_metric('dice', metrics.dice)})" if has_reference else "")]
    if result.breaks and (verdict_there := result.breaks[0].ct):
        clauses.append(f"{CT_SUGGESTS[verdict_there]} there")
    if lesions := result.flow.prediction.lesions:
        tightest, count = lesions[0], len(lesions)
        others = f", the tightest of {count} lesions" if count > 1 else ""
        stenosis = format_stenosis(tightest.diameter_stenosis)
        clauses.append(f"The {site(tightest.place, tightest.territory)} is narrowed by {stenosis}{others}")
    return clauses
