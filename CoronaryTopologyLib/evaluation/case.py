"""One case, from masks to its result."""

import platform
from dataclasses import replace

import numpy as np
import scipy

from .. import __version__
from ..anatomy.breaks import suspect_breaks
from ..anatomy.territories import mass_g
from ..errors import InputError
from ..flow.decision import decided
from ..flow.findings import Flow
from ..flow.physiological import demand_of_mass
from ..flow.solution import summarise
from ..progress import Progress, silent
from ..settings import DEFAULT_DEMAND_ML_S, Settings
from ..volumes.mask import Mask
from .centrelines import centrelines_of
from .comparison import compare
from .myocardium import is_plausible, placed_myocardium, territories_and_regions
from .perfusion import agreement, flow_warnings, solve_trees, uncertainties
from .result import Result
from .sides import Sides
from .traced import TracedMask, on_one_grid

VERSIONS = {
    "coronary-topology": __version__,
    "python": platform.python_version(),
    "numpy": np.__version__,
    "scipy": scipy.__version__,
}


def evaluate(
    prediction: Mask | TracedMask,
    reference: Mask | TracedMask | None = None,
    *,
    myocardium: Mask | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> Result:
    """Find a segmentation's junctions, breaks, lesions and FFR, and score it if there is a `reference`.

    `myocardium` adds each artery's territory, and sets the demand of the physiological model. `progress` is called
    with the fraction done and the step's name; raising from it cancels the work. Raises `InputError` for masks or
    settings that cannot be evaluated.
    """
    for given in (prediction, reference, myocardium):
        if not isinstance(given, Mask | TracedMask | None):
            raise TypeError(f"evaluate takes masks, not {type(given).__name__}. Use read_mask or Mask.from_array.")
    progress(0.0, "Thinning")
    settings = _resolved(settings, reference is not None, myocardium)
    masks = on_one_grid(Sides(prediction, reference), settings.align)
    if myocardium:
        myocardium = placed_myocardium(myocardium, masks.prediction.mask, settings.align)

    progress(0.3, "Tracing the arteries")
    comparison = compare(masks, settings)

    progress(0.7, "Solving the flow")
    solutions = solve_trees(comparison.anatomies, settings)
    basis = comparison.anatomies.basis
    flows = Sides(
        summarise(solutions.prediction, basis, comparison.lost),
        solutions.reference and summarise(solutions.reference, basis, basis.tree.cut_off),
    )
    if settings.flow_model == "physiological":
        flows = Sides(
            decided(flows.prediction, uncertainties(comparison.anatomies.prediction, comparison.breaks, settings)),
            flows.reference and decided(flows.reference, uncertainties(basis, suspect_breaks(basis), settings)),
        )

    progress(0.8, "Mapping the territories")
    territory_map, regions = territories_and_regions(myocardium, solutions, masks.basis, settings)

    inputs = {
        "prediction": masks.prediction.mask,
        "reference": masks.reference and masks.reference.mask,
        "myocardium": myocardium,
    }
    warnings = [note for mask in inputs.values() if mask for note in mask.notes] + comparison.warnings
    for side, flow in flows.by_name().items():
        warnings += flow_warnings(flow, solutions.by_name()[side])
    assert settings.flow_model is not None
    return Result(
        inputs={role: mask.name if mask else None for role, mask in inputs.items()},
        settings=settings,
        versions=dict(VERSIONS),
        metrics=comparison.metrics,
        junctions=comparison.junctions,
        breaks=comparison.breaks,
        false_joins=comparison.false_joins,
        flow=Flow(
            model=settings.flow_model,
            solver=settings.solver,
            agreement=agreement(flows),
            prediction=flows.prediction,
            reference=flows.reference,
            regions=regions,
        ),
        warnings=tuple(dict.fromkeys(warnings)),
        centrelines=centrelines_of(solutions.prediction, solutions.reference),
        solver_models={side: each.model for side, each in solutions.by_name().items() if each.model},
        territory_map=territory_map,
        mask=masks.prediction.mask,
    )


def _resolved(settings: Settings, has_reference: bool, myocardium: Mask | None) -> Settings:
    """With the defaults that depend on the inputs filled in."""
    model = settings.flow_model or ("calibrated" if has_reference else "physiological")
    if model == "calibrated":
        if not has_reference:
            raise InputError("The calibrated flow model needs a reference. Give one, or use the physiological model.")
        return replace(settings, flow_model=model)
    demand = demand_of_mass(mass_g(myocardium)) if myocardium and is_plausible(myocardium) else DEFAULT_DEMAND_ML_S
    return replace(settings, flow_model=model, demand_ml_s=settings.demand_ml_s or round(demand, 2))
