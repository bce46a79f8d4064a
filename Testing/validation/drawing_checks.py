"""Checks of `trace`, of `repair --refine`, and of what the CT adds at a mask's two ends."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib import evaluate, trace
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.geometry.lines import arc_mm, unit
from CoronaryTopologyLib.mending.refining import refine
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from CoronaryTopologyLib.settings import Settings
from Testing.lumen import mesenteric, wrong_masks
from Testing.lumen.renderer import Scene
from Testing.validation.floors import REFINED_DICE
from Testing.validation.hearts import MAIN_ARTERIES, Outcome, intact, not_negative

PHANTOMS = 30
OWN_MM = 25.0  # of an artery, that no longer one shares


def traced_along(cta, line, radii_mm, random, case):
    """From two points that are 1 to 2 mm off its ends. Returns the trace, after the outcomes."""
    done = trace(cta, line[[0, -1]] + random.uniform(1, 2, (2, 1)) * unit(random.normal(size=(2, 3))))
    covered = KDTree(done.path_ras_mm).query(line)[0] <= radii_mm.clip(min=1)
    share = np.average(covered, weights=np.gradient(arc_mm(line)))
    away_mm, nearest = KDTree(line).query(done.path_ras_mm)
    beyond_mm = (away_mm - radii_mm[nearest])[(nearest > 0) & (nearest < len(line) - 1)].max()
    yield "two points trace 95% of an artery", share >= 0.95, f"{case}: {share:.0%}"
    yield "a trace never leaves its artery", beyond_mm <= 1, f"{case}: {beyond_mm:.1f} mm beyond the wall"
    return done


def refined_from(right, forms, cta, case):
    """Dice is taken where the true vessel is 1.5 mm wide or more."""
    tree, before = right.anatomy(Settings()).tree, evaluate(right)
    wide = ~tree.in_aorta & (tree.vessels.local_calibre_mm >= 0.75)

    def judged(mask):
        away_mm, nodes = tree.vessels.node_tree.query(mask.voxels.indices * mask.grid.spacing_mm)
        return mask.voxels[wide[nodes] & (away_mm < tree.vessels.radius_mm[nodes] + 1.5)]

    after = evaluate(refine(right, cta, Settings()).mask)
    for artery in MAIN_ARTERIES:
        was, now = (each.flow.prediction.territories[artery] for each in (before, after))
        if was.decision:
            words = f"{case}: {artery}, from {was.decision} at {was.min_ffr} to {now.decision} at {now.min_ffr}"
            yield "refining keeps a right mask's decision", was.decision == now.decision, words
    yield "refining makes no new break", len(after.breaks) <= len(before.breaks), f"{case}, right"
    for form in forms:
        wrong = TracedMask(form(right.mask))
        mask = refine(wrong, cta, Settings()).mask
        holds = len(evaluate(mask).breaks) <= len(evaluate(wrong).breaks)
        yield "refining makes no new break", holds, f"{case}, {form.__name__}"
        found, wanted = judged(mask), judged(right.mask)
        dice = 2 * wanted.contains(found.keys).sum() / (len(found) + len(wanted))
        yield Outcome(REFINED_DICE, True, case, figure=(dice,))


def check_phantom(seed, random):
    """Of four hearts, one is healthy, one occluded, and two have a stenosis."""
    artery, stenosis = MAIN_ARTERIES[seed % 3], (0, 1, random.uniform(0.3, 0.6), random.uniform(0.6, 0.8))[seed % 4]
    lesion = Stenosis(artery, stenosis, random.uniform(0.15, 0.4), random.uniform(5, 12), random.random() < 1 / 3)
    heart = make_varied_phantom(seed, stenoses=[lesion] * (stenosis > 0))
    right, case = TracedMask(heart.mask), f"{seed}: {lesion}"
    vessel = heart.healthy_vessels[1 + seed % 3]
    vessel = vessel.part((vessel.radii_mm >= 0.6) & (heart.chambers.aorta_depth_mm(vessel.points_ras_mm) < -1.5))
    done = yield from traced_along(heart.cta, vessel.points_ras_mm, vessel.radii_mm, random, case)
    if stenosis == 0:
        yield "a healthy artery is traced with no guess", not done.guesses, f"{case}: {done.warnings}"
    if stenosis == 1:
        is_marked = any(math.dist(each.position_ras_mm, heart.stenoses_ras_mm[0]) < 6 for each in done.guesses)
        yield "a traced occlusion is marked as a guess", is_marked, case
        yield from _stopped_at_occlusion(heart, right, artery, case)
    yield from refined_from(right, [(wrong_masks.thicker, wrong_masks.thinner)[seed // 4 % 2]], heart.cta, case)
    yield from _ostium_of_a_stump(heart, random, case)


def _stopped_at_occlusion(heart, right, artery, case):
    tree = right.anatomy(Settings()).tree
    lost = right.vessels.shape.mask.voxels[~tree.perfused[right.vessels.node_of_voxel]]
    result = evaluate(replace(heart.mask, voxels=heart.mask.voxels - lost), cta=heart.cta)
    ends = [each.position_ras_mm for each in result.mismatches if each.kind == "runs on"]
    found = any(math.dist(each, heart.stenoses_ras_mm[0]) < 15 for each in ends)  # a short stump may lack its name
    yield "the vessel is found again beyond an occlusion", found, case
    yield not_negative("a mask that stops at an occlusion: not negative", result, artery, case)


def _ostium_of_a_stump(heart, random, case):
    """A few centimetres of one tree show little of how a heart lies."""
    ostium = heart.ostia_ras_mm["right"]
    points, labels = heart.mask.grid.to_ras(heart.mask.voxels.indices), heart.artery_labels
    kept = (labels == 4) & (np.linalg.norm(points - ostium, axis=1) < random.uniform(20, 40))
    stump = TracedMask(replace(heart.mask, voxels=heart.mask.voxels[kept]))
    line = evaluate(stump, cta=heart.cta).centrelines.prediction
    yield "a stump's ostium is at the aorta", math.dist(line.points_ras_mm[line.parent.index(-1)], ostium) <= 7, case


def check_real_tree(heart, random):
    right = intact(heart)[0]
    yield from refined_from(right, (wrong_masks.thicker, wrong_masks.thinner), Scene(right.mask, random).scan(), heart)


def longest_arteries(count):
    """Of the real scan: each line from the root to a tip, and its radii."""
    _, traced, settings = mesenteric.scan()
    tree = traced.anatomy(settings).tree
    taken = tree.marks([])
    for tip in sorted(tree.outlets, key=lambda each: -tree.depth_mm[each]):
        path = tree.forest.path_to(tip)
        if count and tree.step_mm[path[~taken[path]]].sum() >= OWN_MM:
            taken[path], count = True, count - 1
            yield tree.vessels.points_ras_mm[path], tree.vessels.radius_mm[path]


def check_real_scan(_, random):
    for line, radii_mm in longest_arteries(5):
        yield from traced_along(mesenteric.scan()[0], line, radii_mm, random, f"to {line[-1].round()}")


REAL_CHECKS, PHANTOM_CHECKS, SCAN_CHECKS = (check_real_tree,), (check_phantom,), (check_real_scan,)
