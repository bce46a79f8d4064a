"""FFR against Navier-Stokes, and lesions against their planted size: python -m Testing.benchmarks.stenoses"""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from CoronaryTopologyLib.tree.ostia import OstiumSearch

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.perfusion import solve_physiological
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.naming.anatomy import anatomy_alone
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from CoronaryTopologyLib.tree.taper import LESION_STENOSIS
from Testing.benchmarks.decisions import proximal_site
from Testing.benchmarks.tables import markdown
from Testing.shapes import grid_of
from Testing.shared_data import THICK_HEARTS, THIN_HEARTS, real_heart
from Testing.stenoses import (
    FIRST_LESION_MM,
    ffr_of_tube,
    main_line,
    narrowed_tube,
    navier_stokes_cases,
    planted,
    width_left,
)
from Testing.throats import drawn_stenosis

DEMAND_ML_S = 3
FROM_THE_ORIGIN = Settings(right_ostium_ras_mm=(0, 0, 0), demand_ml_s=DEMAND_ML_S)
DOWN = np.array([0.3, 0.2, -1]) / np.linalg.norm([0.3, 0.2, -1])
SPACINGS = ((0.35, 0.35, 0.5), (0.3, 0.3, 0.3), (0.5, 0.5, 0.5), (0.4, 0.4, 0.625))
SEED, STENT_SEED, PHANTOM_SEED = 6000, 7000, 17000
"""The method was developed on other seeds."""


@cache
def traced_tube():
    return TracedMask(narrowed_tube(1, [], DOWN, grid_of((0.15,) * 3))).vessels


def ffr_on_exact_radii(diameter_mm, lesions):
    vessels = traced_tube()
    radius_mm = diameter_mm / 2 * width_left(vessels.points_ras_mm @ DOWN - FIRST_LESION_MM, lesions)
    exact = replace(vessels, radius_mm=radius_mm, measured_radius_mm=radius_mm)
    anatomy = anatomy_alone(OstiumSearch(exact, [], {}), FROM_THE_ORIGIN)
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


def read_at(result, site_ras_mm):
    flow = result.flow.prediction
    near = (
        each
        for each in flow.lesions + flow.mild_lesions
        if np.linalg.norm(np.subtract(each.position_ras_mm, site_ras_mm)) < 5
    )
    return max((each.diameter_stenosis for each in near), default=0)


def size_errors_in_tubes(count):
    """In points, for throats of three voxels or more on every axis."""
    random, errors = np.random.default_rng(SEED), []
    while len(errors) < count:
        spacing, direction = SPACINGS[len(errors) % len(SPACINGS)], random.normal(size=3)
        diameter_mm, stenosis, length_mm = (
            random.uniform(2.4, 5),
            random.uniform(0.35, 0.75),
            random.choice([4, 4, 6, 12]),
        )
        if diameter_mm * (1 - stenosis) >= 3 * max(spacing):
            mask = narrowed_tube(diameter_mm, [(0, length_mm, stenosis)], direction, grid_of(spacing))
            site = (FIRST_LESION_MM + length_mm / 2) * direction / np.linalg.norm(direction)
            errors.append(100 * (read_at(evaluate(mask, settings=FROM_THE_ORIGIN), site) - stenosis))
    return np.array(errors)


def sizes_in_phantoms(count, first_seed=PHANTOM_SEED):
    """Each stenosis as planted, drawn and read, by how far it is from a fork. Every other one is placed by one."""
    sizes = defaultdict(list)
    for seed in range(first_seed, first_seed + count):
        random, artery = np.random.default_rng(seed), ("LAD", "LCx", "RCA")[seed % 3]
        healthy = make_varied_phantom(seed)
        vessel = next(each for each in healthy.vessels if each.name == artery)
        to_fork_mm = np.linalg.norm(vessel.points_ras_mm[:, None] - healthy.junctions_ras_mm, axis=2).min(axis=1)
        at = np.linspace(0, 1, len(to_fork_mm))
        sample = random.choice(
            np.flatnonzero(
                (at > 0.05) & (at < 0.45) & ((to_fork_mm < 5) | (seed % 2) | (to_fork_mm.min() > 5) | (at < 0.06))
            )
        )
        tightest = 1 - 3 * np.cbrt(healthy.mask.grid.voxel_mm3) / (2 * vessel.radii_mm[sample])
        if tightest > 0.42:
            stenosis = Stenosis(
                artery, random.uniform(0.42, tightest), at=at[sample], length_mm=random.choice([4, 6, 10])
            )
            heart = make_varied_phantom(seed, stenoses=[stenosis])
            where = (
                "in a fork" if to_fork_mm[sample] < 2 else "beside a fork" if to_fork_mm[sample] < 5 else "elsewhere"
            )
            read = read_at(evaluate(heart.mask), heart.stenoses_ras_mm[0])
            sizes[where].append((stenosis.diameter_stenosis, drawn_stenosis(heart), read))
    return {what: np.array(each) for what, each in sizes.items()}


def size_errors_in_real_hearts(per_artery):
    """In points, against the share that was taken off the vessel's own width."""
    random, errors = np.random.default_rng(SEED), []
    for name in THICK_HEARTS + THIN_HEARTS:
        mask = real_heart(name)[0]
        tree = evaluate(mask).centrelines.prediction
        for artery in list(tree.main_paths) * per_artery:
            at_mm = proximal_site(tree, artery, random)
            tightest = 1 - 3 * np.cbrt(mask.grid.voxel_mm3) / (2 * main_line(tree, artery)[1][round(10 * at_mm)])
            if tightest > 0.42:
                stenosis = random.uniform(0.42, tightest)
                narrowed, site = planted(mask, tree, artery, at_mm, stenosis, random.choice([4, 6, 10]))
                errors.append(100 * (read_at(evaluate(narrowed), site) - stenosis))
    return np.array(errors)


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
    sizes, groups = sizes_in_phantoms(200), {"tubes": size_errors_in_tubes(100)}
    for where, rows in sorted(sizes.items()):
        _, drawn, read = rows[rows[:, 1] >= LESION_STENOSIS].T
        groups[f"phantoms, {where}"] = 100 * (read - drawn)
    groups["real hearts"] = size_errors_in_real_hearts(3)
    yield markdown(
        ("In", "Lesions", "Within 7 points", "Bias", "Worst"),
        *(
            (what, len(errors), np.count_nonzero(abs(errors) <= 7), f"{errors.mean():+.1f}", f"{abs(errors).max():.1f}")
            for what, errors in groups.items()
        ),
    )
    wanted, drawn, read = np.vstack(list(sizes.values())).T
    yield (
        f"Of all {len(read)} in phantoms, {np.count_nonzero(abs(read - wanted) <= 0.07)} read within 7 points of "
        f"what was planted, and {np.count_nonzero(drawn < LESION_STENOSIS)} are held open to under 40%."
    )
    errors = stent_errors(30)
    yield markdown(("Stents", "Bias", "Worst"), (len(errors), f"{errors.mean():+.3f}", f"{abs(errors).max():.3f}"))


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
