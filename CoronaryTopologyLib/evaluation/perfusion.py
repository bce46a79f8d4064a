"""The third stage: the chosen flow model, run on a prediction and its reference."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..flow import calibrated, demand, physiological, samples
from ..flow.solution import Solution, solve, unsolved
from ..naming.anatomy import Anatomy
from ..naming.territories import mass_g
from ..settings import SETTINGS, SMALLEST_READ_MM, Settings
from ..volumes.mask import Mask
from .myocardium import is_plausible
from .sides import Sides


def with_model(settings: Settings, has_reference: bool) -> Settings:
    """With the physiological model, if none was chosen."""
    model = settings.flow_model or "physiological"
    if model == "calibrated" and not has_reference:
        raise InputError("The calibrated flow model needs a reference. Give one, or use the physiological model.")
    if model == "calibrated" and (settings.stents_ras_mm or settings.sized_stents):
        raise InputError("A stent needs the physiological model, because the calibrated one barely notices a lesion.")
    if model == "calibrated" and (settings.lesions or any(each.kind == "lesion" for each in settings.dismissals)):
        raise InputError("A lesion that is measured or dismissed needs the physiological model.")
    return replace(settings, flow_model=model)


def with_demand(settings: Settings, basis: Anatomy, myocardium: Mask | None) -> Settings:
    """With the demand that suits the heart, if the model needs one and none was given."""
    if settings.flow_model == "calibrated" or settings.demand_ml_s:
        return settings
    if myocardium and is_plausible(myocardium):
        demand_ml_s = demand.demand_of_mass(mass_g(myocardium))
    else:
        demand_ml_s = demand.Supply(basis, settings.murray_exponent).demand_ml_s
    return replace(settings, demand_ml_s=max(round(demand_ml_s, 2), SETTINGS["demand_ml_s"].limits[0]))


def solve_trees(anatomies: Sides[Anatomy], settings: Settings, demand_is_held: bool) -> Sides[Solution]:
    """The basis sets the outlets for both sides. `settings` must name the model and its demand.

    A demand that the user gave is held; one that `with_demand` estimated is among what is unsure.
    """
    basis = anatomies.basis
    if not basis.tree.outlets.size:
        return anatomies.map(unsolved)
    if settings.flow_model == "physiological":
        return anatomies.map(
            lambda each: solve_physiological(each, basis, each.tree.vessels.radius_mm, settings, demand_is_held)
        )
    resistance = calibrated.fit_outlet_resistance(basis)
    return anatomies.map(lambda each: _solve_calibrated(each, resistance, settings))


def solve_physiological(
    anatomy: Anatomy,
    basis: Anatomy,
    radius_mm: np.ndarray,
    settings: Settings,
    demand_is_held: bool = True,
    error_mm: np.ndarray | None = None,
) -> Solution:
    """The outlets are the same whatever `radius_mm` is."""
    assert settings.demand_ml_s is not None
    supply = demand.Supply(anatomy, settings.murray_exponent)
    flow = supply.healthy_flow(settings.demand_ml_s, supply if basis is anatomy else replace(supply, anatomy=basis))
    model = physiological.Model(anatomy, flow, radius_mm)
    read = anatomy.tree.flowing & (2 * supply.undiseased_radius_mm >= SMALLEST_READ_MM["physiological"])
    return solve(model.circuit(), settings.solver, read, samples.sampled_minima(model, read, demand_is_held, error_mm))


def _solve_calibrated(anatomy: Anatomy, outlet_resistance: float, settings: Settings) -> Solution:
    read = anatomy.tree.flowing & (2 * anatomy.taper.healthy_radius_mm >= SMALLEST_READ_MM["calibrated"])
    return solve(calibrated.circuit(anatomy, outlet_resistance), settings.solver, read, {})
