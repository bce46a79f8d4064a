"""A result in a few sentences. What puts the whole mask in doubt comes before any number."""

from collections.abc import Sequence
from itertools import zip_longest

from ..decision.doubts import DOUBTS
from ..evaluation.result import Result
from ..flow.values import Flow, TreeFlow
from .decisions import comparison, cut_arteries, is_noise, reading, verdict
from .findings import CT_SUGGESTS, is_bridged, site
from .lesion_findings import undenied_lesions
from .mismatch_findings import summary
from .numbers import format_metric, format_stenosis
from .settled_findings import readers_part

TELL_A_MISMATCH = ("ct_differs", "late_start", "runs_on", "no_vessel")
BREAK_VERBS = {
    "gap": "has a gap that cuts off",
    "suspected": "has a suspected gap that cuts off",
    "truncated": "ends early and lacks",
}


def headline(result: Result) -> str:
    return " ".join(sentences(result))


def sentences(result: Result) -> list[str]:
    """The most important first."""
    flow, predicted, reference = result.flow, result.flow.prediction, result.flow.reference
    if not result.metrics.betti0:
        clauses = ["The segmentation is empty, so there is no FFR and no decision"]
    elif is_noise(result):
        lead = "Indeterminate" if predicted.decision else "Check this result"
        clauses = [f"{lead}, because {predicted.doubts[0]}"]
    elif flow.model == "calibrated":
        clauses = [*_caveat(flow), *structure(result), *_comparison(flow)]
    elif predicted.decision == "indeterminate":
        decided, as_segmented = _undecided_case(predicted)
        clauses = [f"Indeterminate, because {predicted.decision_reason}", *decided, *structure(result), *as_segmented]
    else:
        clauses = [*_caveat(flow), f"{str(predicted.decision).capitalize()}: {_decided(flow)}", *structure(result)]
    if predicted.min_ffr is not None and predicted.decision and not is_noise(result):
        clauses += _ct_check(result)
    clauses += readers_part(result)
    if flow.stented:
        clauses.append(f"After virtual stenting, FFR is lowest{_where_lowest(flow.stented)}: {verdict(flow.stented)}")
    if reference and reference.decision:
        clauses.append(_reference(predicted, reference))
    return [f"{clause}." for clause in clauses]


def cautions(result: Result) -> list[str]:
    """The doubts that the headline leaves out, and then the other warnings. Each is said once."""
    said, own, theirs = headline(result), _doubts(result.flow.prediction), _doubts(result.flow.reference)
    if result.metrics.betti0 and not is_noise(result):
        doubts = [*own, *(f"in the reference {each}" for each in theirs if each not in own)]
    else:
        doubts = []
    unsaid = [each for each in doubts if each.removeprefix("in the reference ") not in said]
    others = [warning for warning in result.warnings if not any(each in warning for each in (*own, *theirs))]
    return [*(f"In doubt: {each}." for each in unsaid), *others]


def names_note(result: Result) -> str:
    """The dominance, and which names to check. Empty if the result has neither, or is of noise."""
    flow, note = result.flow.prediction, []
    if is_noise(result):
        return ""
    if flow.dominance:
        kind = "co-dominant" if flow.dominance == "shared" else f"{flow.dominance}-dominant"
        verb = "is of unsure dominance, and may be" if flow.dominance_unsure else "is"
        note.append(f"The circulation {verb} {kind}.")
    if flow.unsure_names:
        note.append(f"These names are unsure: {', '.join(flow.unsure_names)}.")
    return " ".join(note)


def _doubts(flow: TreeFlow | None) -> list[str]:
    if flow is None:
        return []
    reasons = [each.decision_reason for each in flow.territories.values() if each.decision == "indeterminate"]
    return list(dict.fromkeys(filter(None, [*flow.doubts, *reasons])))


def _caveat(flow: Flow) -> list[str]:
    """The gravest doubt about a whole mask."""
    doubts = [
        f"Check this result, because {whose}{doubt}"
        for whose, tree in (("", flow.prediction), ("in the reference ", flow.reference))
        if tree
        for doubt, code in zip_longest(tree.doubts, tree.doubt_codes)
        if (code not in DOUBTS or DOUBTS[code].scope in ("case", "tree"))
        and (not whose or doubt != tree.decision_reason)  # which the reference's own sentence gives
    ]
    return doubts[:1]


def _lowest(flow: TreeFlow) -> str:
    return f"FFR {reading(flow)}{_where_lowest(flow)}"


def _decided(flow: Flow) -> str:
    """The lowest FFR among the arteries that share the case's decision. One that is in doubt may be lower still."""
    predicted = flow.prediction
    alike = {name: each for name, each in predicted.territories.items() if each.decision == predicted.decision}
    artery = min(alike, key=lambda name: alike[name].min_ffr or 0, default=None)
    if artery is None or alike[artery].min_ffr == predicted.min_ffr:
        text, on_ct = _lowest(predicted), flow.ct.territories[artery] if flow.ct and artery else flow.ct
    else:
        text, on_ct = f"FFR {reading(alike[artery])} in the {artery}", flow.ct.territories[artery] if flow.ct else None
    return text + (f", and {reading(on_ct)} by the CT" if on_ct and on_ct.min_ffr is not None else "")


def _ct_check(result: Result) -> list[str]:
    """The gravest mismatch, unless the reason for the decision gives it."""
    flow, count = result.flow.prediction, len(result.mismatches)
    if result.flow.ct is None:
        return [] if "ct_unread" in flow.doubt_codes else ["The mask was not checked against a CT"]
    if not count or (flow.decision == "indeterminate" and flow.doubt_codes[0] in TELL_A_MISMATCH):
        return []
    return [summary(result.mismatches[0]) + (f", the gravest of {count} mismatches" if count > 1 else "")]


def _where_lowest(flow: TreeFlow) -> str:
    arteries = (artery for artery, each in flow.territories.items() if each.min_ffr == flow.min_ffr is not None)
    return next((f" in the {artery}" for artery in arteries), "")


def _undecided_case(flow: TreeFlow) -> tuple[list[str], list[str]]:
    """What is decided all the same, and the minimum if it lies elsewhere."""
    clear = {name: each for name, each in flow.territories.items() if each.decision == "negative" and name != "LM"}
    lowest = min(clear.values(), key=lambda each: each.min_ffr or 0, default=None)
    decided = []
    if lowest:
        verb = "are negative: lowest" if len(clear) > 1 else "is negative:"
        decided.append(f"The {_listing(list(clear))} {verb} FFR {reading(lowest)}")
    if flow.min_ffr is None or (lowest and lowest.min_ffr == flow.min_ffr):
        return decided, []
    return decided, [f"As segmented: {_lowest(flow)}"]


def _reference(predicted: TreeFlow, reference: TreeFlow) -> str:
    if reference.decision == "indeterminate":
        known = reference.decision_reason in (predicted.decision_reason, *predicted.doubts)
        because = "by a doubt that the prediction shares" if known else f"because {reference.decision_reason}"
        return f"The reference is indeterminate, {because}"
    stance = "agrees: it is" if reference.decision == predicted.decision else "disagrees: it is"
    verb = "is" if predicted.decision == "indeterminate" else stance
    return f"The reference {verb} {reference.decision}, at {reading(reference)}"


def _comparison(flow: Flow) -> list[str]:
    cut = cut_arteries(flow.prediction) if flow.agreement else []
    unread = f", but no flow reaches the cut-off part of the {_listing(cut)}" if cut else ""
    return [comparison(flow.paper) + unread] if flow.paper else []


def _listing(names: Sequence[str]) -> str:
    return " and ".join(", ".join(names).rsplit(", ", 1))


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
        if has_reference and "gap" in result.flow.prediction.doubt_codes:
            clause += " that the reference connects"
        if unmatched := (metrics.junctions or 0) - (metrics.junctions_preserved or 0):
            clause += (
                f", though the centreline departs from the reference's at {unmatched} of {metrics.junctions} forks"
            )
    clauses = [clause + (f" (Dice {format_metric('dice', metrics.dice)})" if has_reference else "")]
    if result.breaks and (verdict_there := result.breaks[0].ct):
        clauses.append(f"{CT_SUGGESTS[verdict_there]} there")
    if lesions := undenied_lesions(result):
        tightest, count = lesions[0], len(lesions)
        others = f", the tightest of {count} lesions" if count > 1 else ""
        stenosis = format_stenosis(tightest.diameter_stenosis)
        stenosis += " in the mask" if result.flow.ct and not tightest.by_reader else ""
        clauses.append(f"The {site(tightest.place, tightest.territory)} is narrowed by {stenosis}{others}")
    return clauses
