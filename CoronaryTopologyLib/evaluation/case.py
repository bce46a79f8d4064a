"""One case, from masks to its result."""

import platform
from dataclasses import dataclass, replace

import numpy as np
import scipy

from .. import __version__
from ..anatomy.breaks import Coverage, find_breaks, perfused_fraction, suspect_breaks
from ..anatomy.findings import Break, FalseJoin
from ..anatomy.heart import Anatomy, anatomy_after, anatomy_alone
from ..anatomy.joins import find_false_joins
from ..anatomy.territories import mass_g
from ..errors import InputError
from ..flow.findings import Flow
from ..flow.physiological import demand_of_mass
from ..flow.solution import summarise
from ..metrics.scores import score
from ..metrics.table import Metrics
from ..progress import Progress, silent
from ..settings import DEFAULT_DEMAND_ML_S, RANGES, Settings
from ..topology.complexity import check_complexity, noise_warnings
from ..topology.shape import Shape
from ..topology.skeleton import JunctionStubs
from ..volumes.alignment import aligned
from ..volumes.grid import as_position
from ..volumes.mask import Mask
from .centrelines import centreline_of
from .myocardium import check_myocardium, territories_and_regions
from .perfusion import flow_warnings, solve_trees
from .reference import Reference
from .result import Centrelines, Junction, Result


@dataclass(frozen=True, eq=False)
class _Structure:
    """All that is known of a case before flow."""

    trees: list[Anatomy]
    """The prediction's, then the reference's if there is one."""
    lost: np.ndarray
    """Marks the nodes of the last tree that the prediction does not perfuse."""
    metrics: Metrics
    junctions: tuple[Junction, ...]
    breaks: tuple[Break, ...]
    false_joins: tuple[FalseJoin, ...]
    warnings: list[str]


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
    progress(0.0, "Thinning")
    if isinstance(reference, Mask):
        reference = Reference(reference)
    if reference is not None:
        prediction = aligned(prediction, reference.mask, settings.align)
    if myocardium is not None:
        check_myocardium(myocardium, prediction)
    settings = _resolved(settings, reference is not None, myocardium)
    shape = Shape(prediction)
    check_complexity(shape)

    progress(0.3, "Tracing the arteries")
    structure = _alone(shape, settings) if reference is None else _compared(shape, reference, settings)

    progress(0.7, "Solving the flow")
    solutions = solve_trees(structure.trees, settings)
    basis = structure.trees[-1]
    flows = [summarise(solutions[0], basis, structure.lost)]
    flows += [summarise(solution, basis, _cut_off(basis)) for solution in solutions[1:]]

    territory_map, regions = None, {}
    if myocardium is not None:
        progress(0.8, "Dividing the myocardium")
        nodes = reference.feeding_nodes(myocardium, settings) if reference else None
        territory_map, regions = territories_and_regions(
            myocardium, solutions[0], solutions[1] if reference else None, nodes
        )

    masks = {"prediction": prediction, "reference": reference.mask if reference else None, "myocardium": myocardium}
    warnings = [note for mask in masks.values() if mask for note in mask.notes] + structure.warnings
    for flow, solution in zip(flows, solutions, strict=True):
        warnings += (
            noise_warnings(solution.anatomy.tree.vessels.shape)
            + solution.anatomy.warnings
            + flow_warnings(flow, solution)
        )
    assert settings.flow_model is not None
    result = Result(
        inputs={role: mask.name if mask else None for role, mask in masks.items()},
        settings=settings,
        versions={
            "coronary-topology": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "scipy": scipy.__version__,
        },
        metrics=structure.metrics,
        junctions=structure.junctions,
        breaks=structure.breaks,
        false_joins=structure.false_joins,
        flow=Flow(
            model=settings.flow_model,
            solver=settings.solver,
            agreement=flows[0].positive == flows[1].positive if reference and flows[1].positive is not None else None,
            prediction=flows[0],
            reference=flows[1] if reference else None,
            regions=regions,
        ),
        warnings=tuple(dict.fromkeys(warnings)),
        centrelines=Centrelines(
            prediction=centreline_of(solutions[0]), reference=centreline_of(solutions[1]) if reference else None
        ),
        solver_models={
            role: each.svzerod_model for role, each in zip(masks, solutions, strict=False) if each.svzerod_model
        },
        territory_map=territory_map,
    )
    progress(1.0, "Done")
    return result


def _resolved(settings: Settings, has_reference: bool, myocardium: Mask | None) -> Settings:
    """With the defaults that depend on the inputs filled in."""
    model = settings.flow_model or ("calibrated" if has_reference else "physiological")
    if model == "calibrated":
        if not has_reference:
            raise InputError("The calibrated flow model needs a reference. Give one, or use the physiological model.")
        return replace(settings, flow_model=model)
    demand = (
        DEFAULT_DEMAND_ML_S
        if myocardium is None
        else np.clip(demand_of_mass(mass_g(myocardium)), *RANGES["demand_ml_s"])
    )
    return replace(settings, flow_model=model, demand_ml_s=settings.demand_ml_s or round(float(demand), 2))


def _alone(shape: Shape, settings: Settings) -> _Structure:
    anatomy = anatomy_alone(shape, settings)
    stubs = shape.skeleton.junctions(settings.stub_length, settings.min_stub_voxels)
    junctions = tuple(_junction(each, None, anatomy) for each in stubs)
    stray_mm = anatomy.tree.step_mm[~anatomy.tree.attached].sum()
    warnings = [
        f"{stray_mm:.0f} mm of centreline in {shape.mask.name} lies in loose pieces that continue no vessel nearby. "
        "They are unperfused, and belong to no territory."
    ]
    metrics = Metrics(betti0=len(shape.piece_sizes))
    return _Structure(
        [anatomy], _cut_off(anatomy), metrics, junctions, suspect_breaks(anatomy), (), warnings if stray_mm >= 5 else []
    )


def _compared(shape: Shape, reference: Reference, settings: Settings) -> _Structure:
    scores = score(shape, reference.shape, settings)
    wanted = reference.anatomy(settings)
    anatomy = anatomy_after(shape, wanted, settings)
    coverage = Coverage.of(anatomy.tree.vessels.shape, wanted)
    fraction = perfused_fraction(coverage, anatomy)
    undefined = ["Undefined because the reference's centreline has no length: Perfused fraction."]
    return _Structure(
        [anatomy, wanted],
        coverage.lost(coverage.fed(anatomy, bridged=True)),
        replace(scores.metrics, perfused_fraction=fraction),
        tuple(_junction(*pair, wanted) for pair in zip(scores.junctions, scores.preserved, strict=True)),
        find_breaks(coverage, anatomy),
        find_false_joins(anatomy, wanted),
        scores.warnings + (undefined if fraction is None else []),
    )


def _cut_off(anatomy: Anatomy) -> np.ndarray:
    return anatomy.tree.attached & ~anatomy.tree.perfused


def _junction(stubs: JunctionStubs, preserved: bool | None, anatomy: Anatomy) -> Junction:
    vessels = anatomy.tree.vessels
    grid = vessels.shape.mask.grid
    node = vessels.node_tree.query(stubs.centre * grid.spacing_mm)[1]
    return Junction(
        position_ras_mm=as_position(grid.to_ras(stubs.centre)),
        preserved=preserved,
        territory=anatomy.artery_or_none(node),
    )
