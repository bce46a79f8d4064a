"""Checks of lesions and fusions. Each takes a heart and a random generator, and yields outcomes."""

import math
from dataclasses import replace

import numpy as np

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from CoronaryTopologyLib.tree.taper import LESION_STENOSIS
from Testing.resaving import resampled
from Testing.stenoses import main_line, planted, proximal_site, read_at, with_aneurysm, with_vein
from Testing.throats import drawn_stenosis
from Testing.validation import hearts
from Testing.validation.hearts import MAIN_ARTERIES, is_healthy, is_phantom, not_negative, phantom

MILDEST, THROAT_VOXELS, CLOSE = 0.42, 3, 0.07
SIZED = "a throat of three voxels: within 7 points"


def intact(heart):
    """Its mask, its centreline and its flow."""
    traced, result = hearts.intact(heart)
    return traced.mask, result.centrelines.prediction, result.flow.prediction


def arteries_of(tree, shortest_mm):
    return [each for each in tree.main_paths if len(main_line(tree, each)[1]) >= 10 * shortest_mm]


def tightest_stenosis(mask, radius_mm):
    return 1 - THROAT_VOXELS * np.cbrt(mask.grid.voxel_mm3) / (2 * radius_mm)


def check_intact(heart, random):
    mask, _, flow = intact(heart)
    if is_healthy(heart):
        yield "healthy: no lesion", not flow.lesions, f"{heart}: {flow.lesions}"
    if not is_phantom(heart):
        eroded = replace(mask, voxels=mask.voxels - mask.voxels.border)
        for form, each in {"resampled": resampled(mask, random.uniform(0.5, 0.7)), "eroded": eroded}.items():
            yield "resampled or eroded: no fusion", not evaluate(each).flow.prediction.fusions, f"{heart}, {form}"


def check_sizes_in_real_heart(heart, random, per_artery=2):
    """Against the share that was taken off the vessel's own width."""
    mask, tree, _ = intact(heart)
    for artery in arteries_of(tree, 40) * per_artery:
        at_mm, length_mm = proximal_site(tree, artery, random), random.choice([4, 6, 10])
        if (tightest := tightest_stenosis(mask, main_line(tree, artery)[1][round(10 * at_mm)])) > MILDEST:
            stenosis = random.uniform(MILDEST, tightest)
            narrowed, site = planted(mask, tree, artery, at_mm, stenosis, length_mm)
            read = read_at(evaluate(narrowed), site)
            case = (
                f"{heart}: {stenosis:.0%} in the {artery}, {at_mm:.0f} mm down and {length_mm} mm long, read {read:.0%}"
            )
            yield SIZED, abs(read - stenosis) <= CLOSE, case


def check_size_in_phantom(seed, random):
    """Against the least section of its exact shape. Every other lesion is placed by a fork."""
    heart = phantom(seed)
    vessel, at, to_fork_mm = course_of(heart, MAIN_ARTERIES[seed % 3])
    sites = (at > 0.05) & (at < 0.45)
    by_a_fork = sites & (to_fork_mm < 5)
    sample = random.choice(np.flatnonzero(by_a_fork if seed % 2 == 0 and by_a_fork.any() else sites))
    if (tightest := tightest_stenosis(heart.mask, vessel.radii_mm[sample])) > MILDEST:
        lesion = Stenosis(vessel.name, random.uniform(MILDEST, tightest), at[sample], random.choice([4, 6, 10]))
        if (drawn := drawn_stenosis(narrowed := make_varied_phantom(seed, stenoses=[lesion]))) >= LESION_STENOSIS:
            read = read_at(evaluate(narrowed.mask), narrowed.stenoses_ras_mm[0])
            yield SIZED, abs(read - drawn) <= CLOSE, f"phantom {seed}: {lesion}, drawn {drawn:.0%}, read {read:.0%}"


def check_tight_by_a_fork(seed, random):
    """A short lesion beside a fork may be passed by the branch, where that still touches the artery beyond it."""
    vessel, at, to_fork_mm = course_of(phantom(seed), MAIN_ARTERIES[seed % 3])
    if (sites := at[(at > 0.01) & (at < 0.3) & (to_fork_mm > 2) & (to_fork_mm < 6)]).size:
        lesion = Stenosis(vessel.name, random.uniform(0.8, 1), at=random.choice(sites), length_mm=4)
        if drawn_stenosis(narrowed := make_varied_phantom(seed, stenoses=[lesion])) > 0.74:
            what = "80 to 100% beside a fork: not negative"
            yield not_negative(what, evaluate(narrowed.mask), vessel.name, f"{seed}: {lesion}")


def course_of(heart, artery):
    """The vessel; and for each of its samples, the share of the way along it and the distance to a fork."""
    vessel = next(each for each in heart.vessels if each.name == artery)
    to_fork_mm = np.linalg.norm(vessel.points_ras_mm[:, None] - heart.junctions_ras_mm, axis=2).min(axis=1)
    return vessel, np.linspace(0, 1, len(to_fork_mm)), to_fork_mm


def check_aneurysm(heart, random):
    mask, tree, flow = intact(heart)
    if arteries := arteries_of(tree, 50):
        artery = random.choice(arteries)
        at_mm = random.uniform(8, len(main_line(tree, artery)[1]) / 10 - 8)
        lesions = evaluate(with_aneurysm(mask, tree, artery, at_mm)).flow.prediction.lesions
        known = [each.position_ras_mm for each in flow.lesions]
        new = [each for each in lesions if all(math.dist(each.position_ras_mm, other) > 5 for other in known)]
        yield "an aneurysm: no new lesion", not new, f"{heart}: {artery}, {at_mm:.0f} mm down"


def check_long_lesion(heart, random):
    """Where the vessel beyond it is wide enough to grade."""
    mask, tree, _ = intact(heart)
    at_mm = random.uniform(30, 50)
    if arteries := [each for each in arteries_of(tree, 100) if main_line(tree, each)[1][900:1000].mean() >= 0.85]:
        artery = random.choice(arteries)
        narrowed, site = planted(mask, tree, artery, at_mm, 0.5, 40, flat=True)
        lesions = evaluate(narrowed).flow.prediction.lesions
        found = any(each.length_mm >= 10 and math.dist(each.position_ras_mm, site) <= 20 for each in lesions)
        yield "50% over 40 mm: a lesion", found, f"{heart}: {artery}, {at_mm:.0f} mm down"


def check_fused_vein(heart, random, per_artery=2):
    mask, tree, _ = intact(heart)
    for artery in arteries_of(tree, 50) * per_artery:
        at_mm = random.uniform(25, 45)
        radius_mm = main_line(tree, artery)[1][round(10 * at_mm)] * random.uniform(0.6, 1)
        hidden = planted(mask, tree, artery, at_mm, 0.8, 10)[0]
        overlap_mm = random.uniform(0.2, 1) * radius_mm
        fused = with_vein(hidden, tree, artery, at_mm, 30, radius_mm, overlap_mm, random.normal(size=3))
        what = "80% behind a fused vein: not negative"
        yield not_negative(what, evaluate(fused), artery, f"{heart}: {artery}, {at_mm:.0f} mm down")


REAL_CHECKS = (check_intact, check_sizes_in_real_heart, check_aneurysm, check_long_lesion, check_fused_vein)
PHANTOM_CHECKS = (check_intact, check_size_in_phantom, check_tight_by_a_fork, check_aneurysm, check_long_lesion)
