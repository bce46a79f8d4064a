"""From solved trees to what is reported of their flow: decisions, and the warnings that go with them."""

from collections.abc import Iterable
from dataclasses import replace

from ..decision.ct_signs import doubts_of_ct
from ..decision.doubts import DOUBTS, Doubt
from ..decision.rule import decide, decided_as, doubted, doubts_of_breaks
from ..decision.signs import doubts_of_arteries, doubts_of_ostia
from ..findings.values import Break
from ..flow.demand import thin_arteries
from ..flow.solution import Solution
from ..flow.summary import summarise
from ..flow.values import TreeFlow
from ..settings import POSITIVE_FFR, Position, Settings
from .settling import Settled


def flow_of_prediction(
    solution: Solution, on_ct: Solution | None, settled: Settled, settings: Settings
) -> tuple[TreeFlow, TreeFlow | None]:
    """Through the mask; and through the CT's lumen, if that was solved."""
    comparison, check = settled.comparison, settled.check
    flow = settled.marked(summarise(solution, comparison.anatomies.basis, comparison.lost), solution)
    shown = settled.marked(summarise(on_ct, comparison.anatomies.basis, comparison.lost), on_ct) if on_ct else None
    doubts = [Doubt("ct_unread", None, {"cause": check.unread})] if check.unread else []
    if on_ct and shown and settings.flow_model != "calibrated":
        doubts += doubts_of_ct(flow, shown, check.mismatches, check.unseen)
        doubts += [Doubt("thin_artery", artery) for artery in thin_arteries(on_ct.anatomy)]
    flow = _judged(
        flow,
        solution,
        comparison.breaks,
        settings.guessed_ras_mm,
        settings,
        doubts,
        bool(shown),
        settled.places("break"),
    )
    return flow, decided_as(replace(shown, fusions=()), flow) if shown else None


def flow_of_reference(solution: Solution, settings: Settings) -> TreeFlow:
    flow = summarise(solution, solution.anatomy, solution.anatomy.tree.cut_off)
    guessed = solution.anatomy.tree.vessels.shape.mask.provenance.guessed_ras_mm
    return _judged(flow, solution, (), guessed, settings, [], ct_checked=False)


def agreement(prediction_ffr: float | None, reference_ffr: float | None) -> bool | None:
    """The paper's rule. A prediction with no FFR disagrees."""
    if reference_ffr is None:
        return None
    return prediction_ffr is not None and (prediction_ffr <= POSITIVE_FFR) == (reference_ffr <= POSITIVE_FFR)


def flow_warnings(flow: TreeFlow, solution: Solution, guessed_ras_mm: tuple[Position, ...]) -> list[str]:
    """They hold the doubts about a whole mask too, for the commands that show no decision."""
    tree = solution.anatomy.tree
    name = tree.vessels.shape.mask.name
    warnings = [
        f"Check the ostia, names and FFR of {name}: {doubt}."
        for doubt, code in zip(flow.doubts, flow.doubt_codes, strict=True)
        if DOUBTS[code].scope in ("case", "tree")
    ]
    if flow.min_ffr is None:
        if not tree.outlets.size:
            reason = "no vessel of it starts at an ostium"
        elif flow.total_flow_ml_s:
            reason = "every perfused vessel of it is too thin to read"
        else:
            reason = "the reference has no vessel to set the outlets by"
        warnings.append(f"{name} has no FFR and no decision, because {reason}.")
    if flow.decision is None and guessed_ras_mm:
        warnings.append(f"The width of {name} is a guess where it was mended, so its FFR beyond may be too high.")
    if flow.loops:
        warnings.append(f"Large loops in {name}: {len(flow.loops)}. For flow, each is cut at its thinnest link.")
    return warnings


def _judged(
    flow: TreeFlow,
    solution: Solution,
    breaks: Iterable[Break],
    guessed: Iterable[Position],
    settings: Settings,
    of_ct: list[Doubt],
    ct_checked: bool,
    dismissed_breaks: Iterable[Position] = (),
) -> TreeFlow:
    doubts = [*doubts_of_ostia(solution.anatomy), *of_ct]
    if settings.flow_model == "calibrated":
        return doubted(flow, doubts)
    if not solution.anatomy.tree.is_noise:
        doubts += [*doubts_of_breaks(breaks), *doubts_of_arteries(solution, flow, guessed, dismissed_breaks)]
    return decide(flow, doubts, ct_checked)
