"""The third stage: the chosen flow model, run on a prediction and its reference."""

from ..anatomy.findings import Break
from ..anatomy.heart import Anatomy
from ..anatomy.ostia import node_at
from ..flow import calibrated, physiological
from ..flow.decision import Uncertainty, uncertain_breaks
from ..flow.findings import TreeFlow
from ..flow.solution import Solution, solve, unsolved
from ..settings import DEFAULT_DEMAND_ML_S, POSITIVE_FFR, SMALLEST_READ_MM, Settings
from .sides import Sides


def solve_trees(anatomies: Sides[Anatomy], settings: Settings) -> Sides[Solution]:
    """The basis sets the outlets for both sides."""
    basis = anatomies.basis
    if not basis.tree.outlets.size:
        return anatomies.map(unsolved)
    if settings.flow_model == "calibrated":
        resistance = calibrated.fit_outlet_resistance(basis)
        circuits = anatomies.map(lambda anatomy: [calibrated.circuit(anatomy, resistance)])
    else:
        exponent = settings.murray_exponent
        demands = physiological.split_demand(basis, settings.demand_ml_s or DEFAULT_DEMAND_ML_S, exponent)
        circuits = anatomies.map(lambda anatomy: physiological.circuits(anatomy, demands, exponent))
    return circuits.map(
        lambda each: solve(each[0], settings.solver, SMALLEST_READ_MM[str(settings.flow_model)], each[1:])
    )


def uncertainties(anatomy: Anatomy, breaks: tuple[Break, ...], settings: Settings) -> list[Uncertainty]:
    grave = (*anatomy.tree.vessels.shape.mask.doubts, *anatomy.grave_doubts)
    found = uncertain_breaks(breaks) + [Uncertainty(None, doubt) for doubt in grave]
    for position in settings.guessed_ras_mm:
        if (node := node_at(anatomy.tree.vessels, position)) is not None and (artery := anatomy.artery_or_none(node)):
            found.append(Uncertainty(artery, f"the width of the {artery} is a guess where it was mended"))
    return found


def agreement(flows: Sides[TreeFlow]) -> bool | None:
    """A prediction with no decision disagrees."""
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
    if flow.min_ffr_range and flow.range_crosses_threshold:
        low, high = flow.min_ffr_range
        warnings.append(
            f"The decision for {name} is not robust: under small changes of demand and radius its minimum FFR runs "
            f"from {low:.2f} to {high:.2f}, across {POSITIVE_FFR:.2f}."
        )
    if flow.loops:
        warnings.append(f"Large loops in {name}: {len(flow.loops)}. For flow, each is cut at its thinnest link.")
    return warnings
