"""One case, from masks to its result."""

import platform
from dataclasses import replace

import numpy as np
import scipy

from .. import __version__
from ..anatomy.territories import mass_g
from ..errors import InputError
from ..flow.findings import Flow
from ..flow.physiological import demand_of_mass
from ..flow.solution import summarise
from ..progress import Progress, silent
from ..settings import DEFAULT_DEMAND_ML_S, Settings
from ..topology.complexity import check_complexity
from ..topology.shape import Shape
from ..volumes.alignment import aligned
from ..volumes.mask import Mask
from .centrelines import centrelines_of
from .myocardium import is_plausible, placed_myocardium, territories_and_regions
from .perfusion import agreement, flow_warnings, solve_trees
from .reference import Reference
from .result import Result
from .structure import structure_against, structure_alone

VERSIONS = {
    "coronary-topology": __version__,
    "python": platform.python_version(),
    "numpy": np.__version__,
    "scipy": scipy.__version__,
}


def evaluate(
    prediction: Mask,
    reference: Mask | Reference | None = None,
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
        if not isinstance(given, Mask | Reference | None):
            raise TypeError(f"evaluate takes masks, not {type(given).__name__}. Use read_mask or Mask.from_array.")
    progress(0.0, "Thinning")
    settings = _resolved(settings, reference is not None, myocardium)
    if isinstance(reference, Mask):
        reference = Reference(reference)
    if reference:
        prediction = aligned(prediction, reference.mask, settings.align)
    if myocardium:
        myocardium = placed_myocardium(myocardium, prediction, settings.align)
    shape = Shape(prediction)
    check_complexity(shape)

    progress(0.3, "Tracing the arteries")
    structure = structure_against(shape, reference, settings) if reference else structure_alone(shape, settings)

    progress(0.7, "Solving the flow")
    solutions = solve_trees(structure.trees, settings)
    basis = structure.trees[-1]
    flows = [summarise(solutions[0], basis, structure.lost)]
    flows += [summarise(solution, basis, basis.tree.cut_off) for solution in solutions[1:]]

    progress(0.8, "Mapping the territories")
    territory_map, regions = territories_and_regions(myocardium, solutions, reference, settings)

    masks = {"prediction": prediction, "reference": reference.mask if reference else None, "myocardium": myocardium}
    warnings = [note for mask in masks.values() if mask for note in mask.notes] + structure.warnings
    for flow, solution in zip(flows, solutions, strict=True):
        warnings += flow_warnings(flow, solution)
    assert settings.flow_model is not None
    return Result(
        inputs={role: mask.name if mask else None for role, mask in masks.items()},
        settings=settings,
        versions=dict(VERSIONS),
        metrics=structure.metrics,
        junctions=structure.junctions,
        breaks=structure.breaks,
        false_joins=structure.false_joins,
        flow=Flow(
            model=settings.flow_model,
            solver=settings.solver,
            agreement=agreement(*flows),
            prediction=flows[0],
            reference=flows[1] if reference else None,
            regions=regions,
        ),
        warnings=tuple(dict.fromkeys(warnings)),
        centrelines=centrelines_of(*solutions),
        solver_models={role: each.model for role, each in zip(masks, solutions, strict=False) if each.model},
        territory_map=territory_map,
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
