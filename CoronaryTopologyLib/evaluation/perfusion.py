"""The third stage: the chosen flow model, run on a prediction and its reference."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..flow import bends, calibrated, demand, physiological
from ..flow.solution import Solution, solve, unsolved
from ..naming.anatomy import Anatomy
from ..naming.territories import mass_g
from ..settings import SETTINGS, SMALLEST_READ_MM, Settings
from ..volumes.mask import Mask
from .myocardium import is_plausible
from .sides import Sides


def with_model(settings: Settings, has_reference: bool) -> Settings:
    """With the flow model that suits the inputs, if none was chosen."""
    model = settings.flow_model or ("calibrated" if has_reference and not settings.stents_ras_mm else "physiological")
    if model == "calibrated" and not has_reference:
        raise InputError("The calibrated flow model needs a reference. Give one, or use the physiological model.")
    if model == "calibrated" and settings.stents_ras_mm:
        raise InputError("A stent needs the physiological model, because the calibrated one barely notices a lesion.")
    return replace(settings, flow_model=model)


def with_demand(settings: Settings, basis: Anatomy, myocardium: Mask | None) -> Settings:
    """With the demand that suits the heart, if the model needs one and none was given."""
    if settings.flow_model == "calibrated" or settings.demand_ml_s:
        return settings
    if myocardium and is_plausible(myocardium):
        demand_ml_s = demand.demand_of_mass(mass_g(myocardium))
    else:
        demand_ml_s = demand.demand_of_size(basis, settings.murray_exponent)
    return replace(settings, demand_ml_s=max(round(demand_ml_s, 2), SETTINGS["demand_ml_s"].limits[0]))


def solve_trees(anatomies: Sides[Anatomy], settings: Settings) -> Sides[Solution]:
    """The basis sets the outlets for both sides. `settings` must name the model and its demand."""
    basis = anatomies.basis
    if not basis.tree.outlets.size:
        return anatomies.map(unsolved)
    if settings.flow_model == "physiological":
        return anatomies.map(lambda each: solve_physiological(each, basis, each.tree.vessels.radius_mm, settings))
    resistance, smallest_mm = calibrated.fit_outlet_resistance(basis), SMALLEST_READ_MM["calibrated"]
    return anatomies.map(lambda each: solve(calibrated.circuit(each, resistance), settings.solver, smallest_mm, []))


def solve_physiological(anatomy: Anatomy, basis: Anatomy, radius_mm: np.ndarray, settings: Settings) -> Solution:
    """The outlets are the same whatever `radius_mm` is."""
    assert settings.demand_ml_s is not None
    demands = demand.split_demand(basis, settings.demand_ml_s, settings.murray_exponent)
    flow = demand.healthy_flow(anatomy, demands, settings.murray_exponent)
    model = physiological.Model(anatomy, flow, anatomy.taper.healthy_radius_mm, radius_mm, bends.curvatures(anatomy))
    varied = [each.circuit() for each in model.varied()]
    return solve(model.circuit(), settings.solver, SMALLEST_READ_MM["physiological"], varied)
