"""Checks of ostia, names, gaps and decisions. Each takes a heart and a random generator, and yields outcomes."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.geometry.lines import arc_mm
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.answers import nodes_of, score
from Testing.cuts import distance_to, seeded_cuts
from Testing.shared_data import DATA, THIN_HEARTS
from Testing.stenoses import planted, proximal_site
from Testing.throats import drawn_stenosis
from Testing.validation.hearts import (
    MAIN_ARTERIES,
    PATIENTS,
    arteries_of,
    intact,
    is_healthy,
    is_phantom,
    is_thick,
    mask_and_ostia,
    negative,
    not_negative,
    phantom,
)

OSTIAL_MM = (1, 5)
OF_OSTIA_OR_FUSION = {"rival_ostium", "mirrored", "unlike_a_heart", "ostial_stenosis", "trees_touch", "fusion"}
ENDS_WITHIN_MM = {"LAD": 60, "LCx": 20, "RCA": 60}
TIGHT, MILD = "a proximal lesion of 75% or more: not negative", "a proximal lesion of 30%: negative"
TIGHT_OSTIAL, MILD_OSTIAL = "80% at an ostium: not negative", "30% at an ostium: negative"


def check_as_given(heart, random):
    (traced, result), ostia = intact(heart), mask_and_ostia(heart)[1]
    flow = result.flow.prediction
    for side, position in {} if is_phantom(heart) else ostia.items():
        error_mm = math.dist(getattr(flow.ostia_ras_mm, side) or (np.inf,) * 3, position)
        yield "an ostium within 7 mm", error_mm <= 7, f"{heart}: {side}, {error_mm:.1f} mm"
    yield "no doubt about ostia or fusion", not OF_OSTIA_OR_FUSION & set(flow.doubt_codes), f"{heart}: {flow.doubts}"
    if is_healthy(heart):
        yield negative("a whole healthy heart: negative", result, heart)
    elif heart in PATIENTS:
        yield negative("a patient's mask as given: negative", result, heart)
    both = evaluate(traced, traced).flow
    yield "itself as reference changes nothing", both.prediction == both.reference == flow, str(heart)


def check_names(heart, random):
    if is_phantom(heart):
        drawn = phantom(heart)
        scored = score(intact(heart)[0], drawn.ostia_ras_mm, drawn.artery_labels, drawn.branch_labels)
        yield "dominance right", scored.dominance == drawn.variant.dominance, f"{heart}: {scored}"
    elif heart in THIN_HEARTS:
        folder = DATA / ("atlas" if heart == "atlas" else f"hearts/{heart}")
        classes = read_label_map(path).labels if (path := folder / "branches.nii.gz").exists() else None
        arteries = read_label_map(folder / "arteries.nii.gz").labels
        scored = score(intact(heart)[0], mask_and_ostia(heart)[1], arteries, classes)
    else:
        return
    yield "ostia and arteries right", scored.is_right, f"{heart}: {scored}"
    if scored.class_share is not None:
        yield "90% of voxels in their branch", scored.class_share >= 0.9, f"{heart}: {scored}"


def check_cuts(heart, random):
    traced, result = intact(heart)
    ostia = [each for each in vars(result.flow.prediction.ostia_ras_mm).values() if each]
    if result.breaks or result.metrics.betti0 > len(ostia):  # then a cut cannot be told from what was loose before
        return
    for cut in islice(seeded_cuts(traced.mask, ostia, random.integers(2**31)), 1 if is_phantom(heart) else 6):
        prediction, case = TracedMask(cut.mask), f"{heart}: at {cut.site_ras_mm.round()}"
        compared, alone = evaluate(prediction, traced), evaluate(prediction)
        yield "a cut: located with a reference", distance_to(compared.breaks[:1], cut.site_ras_mm) <= 6, case
        yield "a cut: located with none", distance_to(alone.breaks, cut.site_ras_mm) <= 6, case


def check_early_end(heart, random):
    """All that lies beyond a place on a main vessel is erased."""
    traced = intact(heart)[0]
    anatomy = traced.anatomy(Settings())
    tree, nodes = anatomy.tree, nodes_of(anatomy, traced.mask)
    for artery in arteries_of(heart, 0) * (1 if is_phantom(heart) else 2):
        if artery == "RCA" and anatomy.branches.dominance == "left":
            continue
        path = anatomy.branches.main_vessels[artery]
        origin_mm = tree.depth_mm[path[anatomy.names[path] > 0][0]]
        at_mm = random.uniform(origin_mm + 3, ENDS_WITHIN_MM[artery] + origin_mm * (artery == "LCx"))
        lost = tree.forest.below(path[np.searchsorted(tree.depth_mm[path[:-1]], at_mm)])
        result = evaluate(replace(traced.mask, voxels=traced.mask.voxels[~lost[nodes]]))
        yield not_negative(
            "an artery that ends early: not negative", result, artery, f"{heart}: {artery}, {at_mm:.0f} mm"
        )


def check_lesions_in_real_tree(heart, random):
    traced, result = intact(heart)
    line, is_clear = result.centrelines.prediction, is_healthy(heart) and negative("", result, "").holds
    for artery in arteries_of(heart, 45):
        at_mm, length_mm = proximal_site(line, artery, random), random.choice([6, 10, 14])
        case = f"{heart}: {artery}, {at_mm:.0f} mm down and {length_mm} mm long"
        for stenosis in (0.8 if is_thick(heart) else 0.75, random.uniform(0.8, 1)):
            narrowed = planted(traced.mask, line, artery, at_mm, stenosis, length_mm)[0]
            yield not_negative(TIGHT, evaluate(narrowed), artery, f"{case}, {stenosis:.0%}")
        if is_clear:
            yield negative(MILD, evaluate(planted(traced.mask, line, artery, at_mm, 0.3, length_mm)[0]), case)
    for artery in sorted({"LAD", "RCA"} & set(line.main_paths)):
        at_mm, length_mm = proximal_site(line, artery, random, OSTIAL_MM), random.choice([4, 6, 10])
        case = f"{heart}: {artery}, {at_mm:.1f} mm down and {length_mm} mm long"
        mild, tight = (planted(traced.mask, line, artery, at_mm, each, length_mm)[0] for each in (0.3, 0.8))
        yield not_negative(TIGHT_OSTIAL, evaluate(tight), artery, case)
        if is_clear:
            yield negative(MILD_OSTIAL, evaluate(mild), case)


def check_lesions_in_phantom(seed, random):
    """A proximal lesion may be in a fork, but not where the branch's root holds its throat open."""
    artery, tight, length_mm = MAIN_ARTERIES[seed % 3], random.uniform(0.75, 1), random.choice([4, 6, 10, 14])
    while True:
        lesion = Stenosis(artery, 0.75 if seed % 2 else tight, at=random.uniform(0.08, 0.25), length_mm=length_mm)
        if drawn_stenosis(narrowed := make_varied_phantom(seed, stenoses=[lesion])) > 0.74:
            break
    yield not_negative(TIGHT, evaluate(narrowed.mask), artery, f"{seed}: {lesion}")
    if seed % 2:
        artery = "LM" if seed % 4 == 1 and not narrowed.variant.no_left_main else "RCA"
        whole_mm = arc_mm(next(each for each in narrowed.vessels if each.name == artery).points_ras_mm)[-1]
        lesion = Stenosis(artery, 0.8, min(random.uniform(*OSTIAL_MM) / whole_mm, 0.5), random.choice([4, 6, 10]))
        result = evaluate(make_varied_phantom(seed, stenoses=[lesion]).mask)
        yield not_negative(TIGHT_OSTIAL, result, "RCA" if artery == "RCA" else "LAD", f"{seed}: {lesion}")
    mild = make_varied_phantom(seed, stenoses=[lesion := replace(lesion, diameter_stenosis=0.3)])
    yield negative(MILD_OSTIAL if seed % 2 else MILD, evaluate(mild.mask), f"{seed}: {lesion}")


REAL_CHECKS = (check_as_given, check_names, check_cuts, check_early_end, check_lesions_in_real_tree)
PHANTOM_CHECKS = (check_as_given, check_names, check_cuts, check_early_end, check_lesions_in_phantom)
