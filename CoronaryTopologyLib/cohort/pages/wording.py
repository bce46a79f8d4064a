"""The sentences about a cohort, the same in the terminal and in its summary."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from ...settings import WHOLE_HEART_ML_S
from ..agreement import DECISIONS
from ..comparison.tables import PaperTable
from ..files import listing
from ..outcome import Outcome, count_empty, defined, is_registry
from ..paired_tests import ALPHA

CONNECTED = "perfused_fraction"


def headline(by_method: Mapping[str, Sequence[Outcome]], rows: Mapping[str, int], table: PaperTable | None) -> str:
    """Methods are never pooled. `rows` counts each one's failed and missing rows too."""
    if not by_method:
        return "No prediction could be scored."
    if len(by_method) > 1:
        return _winner(by_method, rows, table)
    (scored,) = by_method.values()
    broken = sum(bool(each.breaks) for each in scored)
    text = f"{broken:,} of {len(scored):,} scored predictions {'has' if broken == 1 else 'have'} a break"
    if agreed := defined(scored, "decision_agreement"):
        text += f"; the physiological decision is the reference's in {sum(agreed):,.0f} of {len(agreed):,}"
    return text + "."


def _winner(by_method: Mapping[str, Sequence[Outcome]], rows: Mapping[str, int], table: PaperTable | None) -> str:
    """By the perfused fraction, in which a skipped case is 0. To count breaks would favour an empty mask."""
    board = replace(table.sections[0].board, baselines={}) if table else None
    shares = {name: sum(defined(own, CONNECTED)) / rows[name] for name, own in by_method.items()}
    if board and CONNECTED in board.values:
        shares = dict(zip(board.methods, board.samples(CONNECTED).mean(axis=1), strict=True))
    texts = {name: f"{shares[name]:.1%}" for name in sorted(shares, key=lambda name: -shares[name])}
    best = [name for name in texts if texts[name] == next(iter(texts.values()))]
    share = f"{texts[best[0]]} of the references' centreline"
    if len(best) == len(texts):
        return f"All {len(best)} methods keep {share} connected."
    second = list(texts)[len(best)]
    text = f"{listing(best)} {'keep' if best[1:] else 'keeps'} the most connected: "
    text += f"{share}, against {texts[second]} for {second}."
    if board and any(
        each.p_holm > ALPHA for each in board.tests(CONNECTED) if {each.method, each.against} == {best[0], second}
    ):
        text += " That difference could be chance."
    agreed = {name: sum(defined(own, "decision_agreement")) for name, own in by_method.items()}
    surest = max(agreed, key=lambda name: agreed[name])
    if agreed[surest] > max(agreed.get(each, 0) for each in best):
        text += f" {surest} most often has the reference's decision."
    return text


def reviews_line(outcomes: Sequence[Outcome]) -> str:
    """Empty if there are none."""
    reviewed = [each.values for each in outcomes if each.values.get("review")]
    counts = ", ".join(
        f"{n:,} {verdict}" for verdict, n in sorted(Counter(str(each["review"]) for each in reviewed).items())
    )
    changed = sum(each["decision_before_review"] != each["decision_after_review"] for each in reviewed)
    return f"{counts}. Decisions that they change: {changed:,}." if reviewed else ""


def decisions_line(scored: Sequence[Outcome]) -> str:
    counts = Counter(each.values.get("decision") for each in scored)
    return f"The predictions' physiological decisions: {', '.join(f'{counts[each]:,} {each}' for each in DECISIONS)}."


def caveats(outcomes: Sequence[Outcome]) -> list[str]:
    """For means over the scored rows."""
    said = []
    if lost := sum(each.status != "ok" for each in outcomes):
        said.append(f"Rows that failed or are missing: {lost:,}. They are in no mean or figure.")
    if outdated := [str(each.pair) for each in outcomes if each.values.get("review") == "outdated"]:
        said.append(f"The mask has changed since its review, which no longer counts, in case {listing(outdated)}.")
    if is_registry(outcomes):
        if unchecked := sum(each.values.get("ct_checked") is False for each in outcomes):
            said.append(f"Masks that were not checked against a CTA, and may hide or invent a stenosis: {unchecked:,}.")
    elif empty := count_empty(outcomes):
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
            cases[str(each.pair.producer), fault[each.status]].append(each.pair.case)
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
