"""Real trees and varied phantoms, against their known answers."""

import math
from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.phantom.variants import Variant
from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.answers import ostium_error_mm, score, traced
from Testing.cuts import erase_ball
from Testing.shapes import line, tube
from Testing.shared_data import THICK_HEARTS, THIN_HEARTS, anatomy_fault, real_heart
from Testing.stenoses import planted

VARIANTS = [
    Variant(),
    Variant(dominance="left", many_branches=True, aorta="root"),
    Variant(dominance="shared", ramus=True, aorta="scraps"),
    Variant(no_left_main=True, aorta="flared"),
    Variant(rca_from_left_sinus=True, early_branches=True),
    Variant(rca_from_left_sinus=True, aorta="scraps"),
    Variant(meeting_tips=True, early_branches=True, many_branches=True),
]


def test_real_hearts_have_their_ostia_no_gap_and_no_false_lesion_and_all_but_one_are_negative(data):
    not_negative = []
    for name in THICK_HEARTS + THIN_HEARTS:
        mask, ostia = real_heart(name)
        result = evaluate(mask)
        flow, has_a_lesion = result.flow.prediction, name == "imagecasx-814"
        assert max(math.dist(getattr(flow.ostia_ras_mm, side), each) for side, each in ostia.items()) <= 6, name
        assert (result.breaks, [each.territory for each in flow.lesions]) == ((), ["RCA"] * has_a_lesion), name
        decisions = {each.decision for each in flow.territories.values() if each.status != "absent"}
        not_negative += [name] * (decisions != {"negative"} and not has_a_lesion)
    assert len(not_negative) <= 1


@pytest.mark.parametrize("name", THIN_HEARTS[1:])
def test_a_real_hearts_voxels_get_their_artery(name, data):
    arteries = read_label_map(data / "hearts" / name / "arteries.nii.gz")
    assert score(arteries.mask, real_heart(name)[1], arteries.labels).artery_share >= 0.95


@pytest.mark.parametrize(("name", "dominance"), [("imagecasx-814", "right"), ("imagecasx-905", "left")])
def test_a_real_hearts_voxels_get_their_class(name, dominance, data):
    branches = read_label_map(data / "hearts" / name / "branches.nii.gz")
    scored = score(branches.mask, real_heart(name)[1], branches.labels, branches.labels)
    assert scored.class_share >= 0.9
    assert scored.dominance == dominance


@pytest.mark.parametrize(("stenosis", "decisions"), [(0.3, "negative"), (0.75, "positive"), (0.97, "indeterminate")])
def test_a_lesion_planted_in_a_thin_heart(stenosis, decisions, data):
    mask, _ = real_heart("imagecasx-905")
    narrowed, _ = planted(mask, evaluate(mask).centrelines.prediction, "LCx", 25, stenosis, 10)
    assert evaluate(narrowed).flow.prediction.territories["LCx"].decision == decisions


@pytest.mark.parametrize(("seed", "variant"), list(enumerate(VARIANTS)))
def test_each_variant_gets_its_ostia_and_names(seed, variant):
    heart = make_varied_phantom(seed, variant=variant)
    scored = score(heart.mask, heart.ostia_ras_mm, heart.artery_labels, heart.branch_labels)
    assert scored.is_right
    assert scored.dominance == variant.dominance
    assert scored.class_share >= 0.9


@pytest.mark.parametrize("fault", ["vein-along-stenosis", "vein-touching"])
def test_a_vein_does_not_clear_a_stenosis(fault, data):
    assert evaluate(anatomy_fault(fault)).flow.prediction.territories["RCA"].decision != "negative"


def test_the_metrics_score_the_aorta_that_anatomy_leaves_out():
    with_root, without = (make_varied_phantom(1, variant=Variant(aorta=each)).mask for each in ("root", "none"))
    result = evaluate(with_root, without)
    assert result.metrics.dice == pytest.approx(2 * len(without.voxels) / (len(without.voxels) + len(with_root.voxels)))
    assert not result.breaks
    assert any("aorta" in each for each in result.warnings)


def test_an_ostium_may_be_placed_on_the_aorta_that_is_taken_off():
    heart = make_varied_phantom(1, variant=Variant(aorta="root"))
    left, right = (np.array(each) for each in heart.ostia_ras_mm.values())
    inside = left + 8 * (right - left) / np.linalg.norm(right - left)
    assert ostium_error_mm(traced(heart.mask, left_ostium_ras_mm=tuple(inside)), heart.ostia_ras_mm) < 4


def test_a_finding_is_placed_in_its_segment_at_its_distance_from_the_ostium():
    heart = make_varied_phantom(0, variant=Variant())
    rca = heart.vessels[3].points_ras_mm
    along_mm = np.r_[0, np.cumsum(np.linalg.norm(np.diff(rca, axis=0), axis=1))]
    site = rca[np.searchsorted(along_mm, 20)]
    cut = replace(heart.mask, voxels=heart.mask.voxels - tube(line(site, site + 0.1), 3, heart.mask.grid))
    (found,) = evaluate(cut, heart.mask).breaks
    assert (found.place.branch, found.place.segment, found.place.segment_number) == ("RCA", "proximal RCA", 1)
    assert found.place.from_ostium_mm == pytest.approx(20 - 3, abs=3)


def test_a_branch_can_be_given_another_class():
    heart = make_varied_phantom(0, variant=Variant())
    diagonal = next(each for each in heart.vessels if each.branch == "D1").points_ras_mm
    middle = diagonal[len(diagonal) // 2]

    def class_there(**settings):
        tree = evaluate(heart.mask, settings=Settings(**settings)).centrelines.prediction
        return tree.branch[np.linalg.norm(tree.points_ras_mm - middle, axis=1).argmin()]

    assert class_there() == "D1"
    assert class_there(branch_names=(("ramus", tuple(middle)),)) == "ramus"


def test_placing_a_lone_trees_ostium_makes_no_second_tree_of_what_lies_beyond_a_gap(data):
    mask, ostia = real_heart("vmr-0066-left")
    cut = erase_ball(mask, (-55.5, 162, -146), 6.5)
    result = evaluate(cut, settings=Settings(left_ostium_ras_mm=tuple(ostia["left"])))
    assert [each.territory for each in result.breaks] == ["LCx"]
    assert result.flow.prediction.decision == "indeterminate"
