"""Running the chosen flow model on a prediction and its reference."""

from ..anatomy.heart import Anatomy
from ..flow import calibrated, physiological
from ..flow.findings import TreeFlow
from ..flow.solution import Solution, solve, unsolved
from ..settings import DEFAULT_DEMAND_ML_S, POSITIVE_FFR, SMALLEST_READ_MM, Settings


def solve_trees(trees: list[Anatomy], settings: Settings) -> list[Solution]:
    """The last tree sets the outlets for all: it is the reference, or a prediction that has none."""
    basis = trees[-1]
    if not basis.tree.outlets.size:
        return [unsolved(tree) for tree in trees]
    if settings.flow_model == "calibrated":
        resistance = calibrated.fit_outlet_resistance(basis)
        circuits = [[calibrated.circuit(tree, resistance)] for tree in trees]
    else:
        exponent = settings.murray_exponent
        demands = physiological.split_demand(basis, settings.demand_ml_s or DEFAULT_DEMAND_ML_S, exponent)
        circuits = [physiological.circuits(tree, demands, exponent) for tree in trees]
    return [
        solve(nominal, settings.solver, SMALLEST_READ_MM[str(settings.flow_model)], varied)
        for nominal, *varied in circuits
    ]


def agreement(prediction: TreeFlow, reference: TreeFlow | None = None) -> bool | None:
    """A prediction with no decision disagrees."""
    return None if reference is None or reference.positive is None else prediction.positive == reference.positive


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
