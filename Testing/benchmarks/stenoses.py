"""FFR against Navier-Stokes, and stents against the intact heart: python -m Testing.benchmarks.stenoses"""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.perfusion import solve_physiological
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.naming.anatomy import anatomy_alone
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from CoronaryTopologyLib.tree.search import Search
from Testing.benchmarks.tables import markdown
from Testing.shapes import grid_of
from Testing.stenoses import (
    FIRST_LESION_MM,
    ffr_of_tube,
    narrowed_tube,
    navier_stokes_cases,
    width_left,
)

DEMAND_ML_S = 3
FROM_THE_ORIGIN = Settings(right_ostium_ras_mm=(0, 0, 0), demand_ml_s=DEMAND_ML_S)
DOWN = np.array([0.3, 0.2, -1]) / np.linalg.norm([0.3, 0.2, -1])
SEED, STENT_SEED = 6000, 7000
"""The method was developed on other seeds."""


@cache
def traced_tube():
    return TracedMask(narrowed_tube(1, [], DOWN, grid_of((0.15,) * 3))).vessels


def ffr_on_exact_radii(diameter_mm, lesions):
    vessels = traced_tube()
    radius_mm = diameter_mm / 2 * width_left(vessels.points_ras_mm @ DOWN - FIRST_LESION_MM, lesions)
    exact = replace(vessels, radius_mm=radius_mm)
    anatomy = anatomy_alone(Search.of(exact), FROM_THE_ORIGIN)
    return solve_physiological(anatomy, anatomy, radius_mm, FROM_THE_ORIGIN).ffr.min()


def ffr_errors(directions):
    """Ours less Navier-Stokes'. The jet's constants were fitted on every other geometry, starting with the first."""
    random, errors = np.random.default_rng(SEED), defaultdict(list)
    for number, (diameter_mm, lesions, drop) in enumerate(navier_stokes_cases()):
        true = ffr_of_tube(diameter_mm, drop, DEMAND_ML_S)
        errors["exact radii, " + ("not fitted" if number % 2 else "fitted")].append(
            ffr_on_exact_radii(diameter_mm, lesions) - true
        )
        wide = diameter_mm * (1 - max(each[2] for each in lesions)) >= 1.2 - 1e-9
        for _ in range(directions):
            flow = evaluate(narrowed_tube(diameter_mm, lesions, random.normal(size=3)), settings=FROM_THE_ORIGIN).flow
            errors["voxels, " + ("1.2 mm or more" if wide else "tighter")].append(flow.prediction.min_ffr - true)
            if wide and number % 2:
                errors["voxels, 1.2 mm or more, not fitted"].append(flow.prediction.min_ffr - true)
    return {what: np.array(each) for what, each in errors.items()}


def stent_errors(count):
    """The stented artery's least FFR, less that of the same phantom with no lesion."""
    errors = []
    for seed in range(STENT_SEED, STENT_SEED + count):
        random, artery = np.random.default_rng(seed), ("LAD", "LCx", "RCA")[seed % 3]
        stenosis = Stenosis(
            artery, random.uniform(0.5, 0.72), at=random.uniform(0.08, 0.3), length_mm=random.uniform(6, 20)
        )
        heart = make_varied_phantom(seed, stenoses=[stenosis])
        stented = evaluate(heart.mask, settings=Settings(stents_ras_mm=tuple(heart.stenoses_ras_mm))).flow.stented
        intact = evaluate(make_varied_phantom(seed).mask).flow.prediction
        errors.append(stented.territories[artery].min_ffr - intact.territories[artery].min_ffr)
    return np.array(errors)


def tables():
    yield markdown(
        ("Radii", "Cases", "Bias", "Mean error", "Worst"),
        *(
            (what, len(errors), f"{errors.mean():+.3f}", f"{abs(errors).mean():.3f}", f"{abs(errors).max():.3f}")
            for what, errors in sorted(ffr_errors(4).items())
        ),
    )
    errors = stent_errors(30)
    yield markdown(("Stents", "Bias", "Worst"), (len(errors), f"{errors.mean():+.3f}", f"{abs(errors).max():.3f}"))


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
