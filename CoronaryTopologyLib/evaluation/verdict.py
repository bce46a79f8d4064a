"""From solved trees to what is reported of their flow: decisions, and the warnings that go with them."""

import math
from dataclasses import replace

from ..anatomy.breaks import suspect_breaks
from ..anatomy.findings import Break
from ..anatomy.ostia import node_at
from ..flow.decision import Uncertainty, decided, uncertain_breaks
from ..flow.doubts import gaps_at_the_left_ostium, unexplained_positives, unresolved_throats
from ..flow.findings import TreeFlow
from ..flow.solution import Solution
from ..flow.summary import summarise
from ..settings import POSITIVE_FFR, Position, Settings
from .comparison import Comparison
from .sides import Sides

SAME_GAP_MM = 6.0


def flow_of_prediction(solution: Solution, comparison: Comparison, settings: Settings) -> TreeFlow:
    breaks, reference = comparison.breaks, comparison.anatomies.reference
    if reference:  # a gap that the reference has too is no fault of the prediction's, but hides as much
        theirs = [each.position_ras_mm for each in suspect_breaks(reference)]
        ours = suspect_breaks(solution.anatomy)
        breaks += tuple(
            each for each in ours if any(math.dist(each.position_ras_mm, at) <= SAME_GAP_MM for at in theirs)
        )
    flow = summarise(solution, comparison.anatomies.basis, comparison.lost)
    # A prediction takes its reference's ostia, and so the doubts about them.
    inherited = [
        Uncertainty(None, f"in the reference {each}") for each in (reference.grave_doubts if reference else ())
    ]
    return _judged(flow, solution, breaks, _guesses(solution, settings.guessed_ras_mm) + inherited, settings)


def flow_of_reference(solution: Solution, settings: Settings) -> TreeFlow:
    anatomy = solution.anatomy
    return _judged(summarise(solution, anatomy, anatomy.tree.cut_off), solution, suspect_breaks(anatomy), [], settings)


def agreement(flows: Sides[TreeFlow]) -> bool | None:
    """The paper's. A prediction with no FFR disagrees."""
    if flows.reference is None or flows.reference.positive is None:
        return None
    return flows.prediction.positive == flows.reference.positive


def flow_warnings(flow: TreeFlow, solution: Solution) -> list[str]:
    tree = solution.anatomy.tree
    name = tree.vessels.shape.mask.name
    warnings = [f"Check the ostia, names and FFR of {name}: {doubt}." for doubt in flow.doubts]
    if flow.min_ffr is None:
        if not tree.outlets.size:
            reason = "no vessel of it starts at an ostium"
        elif flow.total_flow_ml_s:
            reason = "every perfused vessel of it is too thin to read"
        else:
            reason = "the reference has no vessel to set the outlets by"
        warnings.append(f"{name} has no FFR and no decision, because {reason}.")
    if flow.min_ffr_range and flow.range_crosses_threshold and flow.decision != "indeterminate":
        low, high = flow.min_ffr_range
        warnings.append(
            f"The decision for {name} is not robust: under small changes of demand and radius its minimum FFR runs "
            f"from {low:.2f} to {high:.2f}, across {POSITIVE_FFR:.2f}."
        )
    if flow.decision is None and tree.vessels.shape.mask.provenance.guessed_ras_mm:  # or the decision would say it
        warnings.append(f"The width of {name} is a guess where it was mended, so its FFR beyond may be too high.")
    if flow.loops:
        warnings.append(f"Large loops in {name}: {len(flow.loops)}. For flow, each is cut at its thinnest link.")
    return warnings


def _judged(
    flow: TreeFlow, solution: Solution, breaks: tuple[Break, ...], more: list[Uncertainty], settings: Settings
) -> TreeFlow:
    if settings.flow_model == "calibrated":
        return flow
    anatomy = solution.anatomy
    mask = anatomy.tree.vessels.shape.mask
    grave = (*mask.doubts, *anatomy.grave_doubts)
    fused = [
        Uncertainty(each.territory, f"two vessels seem fused along the {each.territory}, which may hide a stenosis")
        for each in flow.fusions
    ]
    doubts = (*flow.doubts, *(each.clause for each in fused), *unexplained_positives(solution))
    uncertainties = (
        uncertain_breaks(breaks)
        + [Uncertainty(None, each) for each in grave]
        + gaps_at_the_left_ostium(solution)
        + fused
        + unresolved_throats(solution)
        + _guesses(solution, mask.provenance.guessed_ras_mm)
        + more
    )
    return decided(replace(flow, doubts=tuple(dict.fromkeys(doubts))), uncertainties)


def _guesses(solution: Solution, places_ras_mm: tuple[Position, ...]) -> list[Uncertainty]:
    nodes = (node_at(solution.anatomy.tree.vessels, position) for position in places_ras_mm)
    arteries = (solution.anatomy.artery_or_none(node) for node in nodes if node is not None)
    return [Uncertainty(each, f"the width of the {each} is a guess where it was mended") for each in arteries if each]
