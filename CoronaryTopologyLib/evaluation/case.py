"""One case, from masks to its result: trace, compare, solve."""

import platform
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy

from .. import __version__
from ..flow.solution import Solution
from ..flow.stents import stented
from ..flow.values import Flow, Paper
from ..metrics.table import why_undefined
from ..progress import Progress, silent
from ..settings import Settings, Solver
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from ..volumes.limits import within_memory
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from .centrelines import centrelines_of, ct_profile, with_readers_part
from .comparison import Comparison, compare
from .ct import calibrated_on, read_gaps
from .ct_check import CtCheck, check_against
from .myocardium import placed_myocardium, territories_and_regions
from .ostia_on_ct import with_ostia_on
from .perfusion import solve_physiological, solve_trees, with_demand, with_model
from .result import Result
from .settling import Settled, settle
from .sides import Sides
from .traced import TracedMask, on_one_grid
from .verdict import agreement, flow_of_prediction, flow_of_reference, flow_warnings

VERSIONS = {
    "coronary-topology": __version__,
    "python": platform.python_version(),
    "numpy": np.__version__,
    "scipy": scipy.__version__,
}


@dataclass(frozen=True, eq=False)
class Compared:
    """A case as far as it does not depend on the flow model."""

    masks: Sides[TracedMask]
    myocardium: Mask | None
    cta: Image | None
    comparison: Comparison
    check: CtCheck
    _calibrated: dict[Solver, Sides[Solution]] = field(default_factory=dict)

    def calibrated(self, solver: Solver) -> Sides[Solution]:
        """Solved once, for the paper's comparison and for a cohort's columns."""
        if solver not in self._calibrated:
            settings = Settings(flow_model="calibrated", solver=solver)
            self._calibrated[solver] = solve_trees(self.comparison.anatomies, settings, demand_is_held=True)
        return self._calibrated[solver]


class Solved(NamedTuple):
    flow: Flow
    solutions: Sides[Solution]
    on_ct: Solution | None
    with_stents: Solution | None
    territory_map: LabelMap | None


def evaluate(
    prediction: Mask | TracedMask,
    reference: Mask | TracedMask | None = None,
    *,
    myocardium: Mask | None = None,
    cta: Image | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> Result:
    """Find a segmentation's junctions, breaks, lesions and FFR, and score it if there is a `reference`.

    `myocardium` adds each artery's territory, and sets the demand of the physiological model. With `cta`, the whole
    mask is checked against the CT. `progress` is called with the fraction done and the step's name; raising from it
    cancels the work. Raises `InputError` for inputs or settings that cannot be evaluated.
    """
    for given in (prediction, reference, myocardium):
        if not isinstance(given, Mask | TracedMask | None):
            raise TypeError(f"evaluate takes masks, not {type(given).__name__}. Use read_mask or Mask.from_array.")
    if not isinstance(cta, Image | None):
        raise TypeError(f"cta must be an image, not {type(cta).__name__}. Use read_cta or Image.from_array.")
    settings = with_model(settings, reference is not None)
    return result_of(compared(prediction, reference, myocardium, settings, progress, cta), settings, progress)


@within_memory("this case")
def compared(
    prediction: Mask | TracedMask,
    reference: Mask | TracedMask | None,
    myocardium: Mask | None,
    settings: Settings,
    progress: Progress = silent,
    cta: Image | None = None,
) -> Compared:
    progress(0.0, "Placing the masks")
    masks = on_one_grid(Sides(prediction, reference), settings.align)
    if myocardium:
        myocardium = placed_myocardium(myocardium, masks.prediction.mask, settings.align)
    progress(0.1, "Tracing the arteries")
    if cta:
        calibration, doubts = calibrated_on(cta, masks.basis.vessels)
        masks = masks.map(lambda each: with_ostia_on(cta, calibration, each) if each is masks.basis else each)
    comparison, check = compare(masks, settings), CtCheck()
    if cta:
        progress(0.4, "Checking the mask against the CT")
        check = check_against(cta, calibration, comparison.anatomies.prediction)
        comparison = replace(
            comparison,
            metrics=replace(comparison.metrics, ct_agreement=check.agreement),
            breaks=read_gaps(comparison, cta, calibration),
            warnings=doubts
            + comparison.warnings
            + why_undefined({"ct_agreement": check.agreement}) * bool(check.lumen),
        )
    return Compared(masks, myocardium, cta, comparison, check)


def flow_of(case: Compared, settings: Settings) -> Flow:
    """Under another flow model, without the rest of a result."""
    return _solved(case, settle(case.comparison, case.check, settings), settings).flow


@within_memory("this case")
def result_of(case: Compared, settings: Settings, progress: Progress = silent) -> Result:
    progress(0.7, "Solving the flow")
    settled = settle(case.comparison, case.check, settings)
    flow, solutions, on_ct, with_stents, territory_map = _solved(case, settled, settings)
    settings, masks, comparison, lumen = _resolved(case, settings), case.masks, settled.comparison, case.check.lumen

    given = masks.map(lambda each: each.mask)
    prediction = given.prediction.with_provenance(Provenance(settings.guessed_ras_mm))
    inputs = {"prediction": given.prediction, "reference": given.reference, "myocardium": case.myocardium}
    names = {role: mask.name if mask else None for role, mask in inputs.items()}
    whose = {role: f"In the {role}: " * (role != "prediction" and names[role] == prediction.name) for role in names}
    warnings = [whose[role] + note for role, mask in inputs.items() if mask for note in mask.notes]
    warnings += [*settled.warnings, *comparison.warnings]
    warnings += [whose[role] + note for role, each in masks.by_name().items() for note in each.vessels.notes]
    warnings += flow_warnings(flow.prediction, solutions.prediction, settings.guessed_ras_mm)
    if flow.reference and solutions.reference and given.reference:
        guessed = given.reference.provenance.guessed_ras_mm
        warnings += [whose["reference"] + each for each in flow_warnings(flow.reference, solutions.reference, guessed)]
    centrelines = centrelines_of(
        solutions.prediction, solutions.reference, ct_profile(lumen, on_ct) if lumen and on_ct else None
    )
    return Result(
        inputs=names | ({"cta": case.cta.name} if case.cta else {}),
        settings=settings,
        versions=dict(VERSIONS),
        metrics=comparison.metrics,
        junctions=comparison.junctions,
        breaks=comparison.breaks,
        false_joins=comparison.false_joins,
        mismatches=settled.check.mismatches,
        unseen=settled.check.unseen,
        dismissed=settled.dismissed,
        flow=flow,
        warnings=tuple(dict.fromkeys(warnings)),
        centrelines=with_readers_part(centrelines, solutions.prediction, settled.redrawn.settled, with_stents),
        solver_models={side: each.model for side, each in solutions.by_name().items() if each.model},
        territory_map=territory_map,
        branch_map=comparison.anatomies.prediction.branches.label_map(prediction),
        mask=prediction,
        cta=case.cta,
    )


def _resolved(case: Compared, settings: Settings) -> Settings:
    """With the model, its demand, and the guessed places that the prediction carries."""
    guessed = (case.masks.prediction.mask.provenance | Provenance(settings.guessed_ras_mm)).guessed_ras_mm
    settings = with_model(replace(settings, guessed_ras_mm=guessed), case.masks.reference is not None)
    return with_demand(settings, case.comparison.anatomies.basis, case.myocardium)


def _solved(case: Compared, settled: Settled, given: Settings) -> Solved:
    settings, demand_is_held = _resolved(case, given), given.demand_ml_s is not None
    assert settings.flow_model is not None
    comparison, is_calibrated = case.comparison, settings.flow_model == "calibrated"
    solutions = (
        case.calibrated(settings.solver)
        if is_calibrated
        else solve_trees(comparison.anatomies, settings, demand_is_held)
    )
    anatomy, basis, radius_mm = comparison.anatomies.prediction, comparison.anatomies.basis, settled.redrawn.radius_mm
    if settled.redrawn.settled.any():
        redrawn = solve_physiological(anatomy, basis, radius_mm, settings, demand_is_held)
        solutions = replace(solutions, prediction=redrawn)
    on_ct = settled.check.solved(given, case.myocardium)
    prediction, ct = flow_of_prediction(solutions.prediction, on_ct, settled, settings)
    (opened_mm, stents), with_stents, after = stented(anatomy, radius_mm, settings), None, None
    if stents:
        with_stents = solve_physiological(anatomy, basis, np.maximum(radius_mm, opened_mm), settings, demand_is_held)
        opened_on_ct = settled.check.solved(given, case.myocardium, opened_mm)
        after = flow_of_prediction(with_stents, opened_on_ct, settled, settings)[0]
    reference = flow_of_reference(solutions.reference, settings) if solutions.reference else None
    territory_map, regions = territories_and_regions(case.myocardium, solutions, case.masks.basis, settings)
    flow = Flow(
        model=settings.flow_model,
        solver=settings.solver,
        agreement=agreement(prediction.min_ffr, reference.min_ffr if reference else None),
        prediction=prediction,
        reference=reference,
        regions=regions,
        stented=after,
        stents=stents,
        paper=_paper(case.calibrated(settings.solver)) if reference else None,
        ct=ct,
    )
    return Solved(flow, solutions, on_ct, with_stents, territory_map)


def _paper(calibrated: Sides[Solution]) -> Paper:
    prediction, reference = (each.minimum(each.ffr) for each in calibrated.by_name().values())
    return Paper(prediction=prediction, reference=reference, agreement=agreement(prediction, reference))
