"""A stenosis right at an ostium is never lost in silence."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.geometry.lines import arc_mm
from CoronaryTopologyLib.phantom.variants import Variant
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.shapes import ball, line, mask, tube


@pytest.mark.parametrize(
    ("seed", "at_mm", "length_mm"),
    [
        pytest.param(443, 1.6, 10, id="on the aortic root"),
        pytest.param(597, 3.5, 10, id="on the root, before a bend"),
        pytest.param(392, 3.3, 6, id="behind a shoulder that looks like a rim"),
        pytest.param(326, 1.4, 10, id="with no shoulder"),
    ],
)
def test_a_tight_neck_is_not_negative_and_a_mild_one_is(seed, at_mm, length_mm):
    rca = next(each for each in make_varied_phantom(seed).vessels if each.name == "RCA")
    at = at_mm / arc_mm(rca.points_ras_mm)[-1]
    mild, tight = (
        evaluate(make_varied_phantom(seed, stenoses=[Stenosis("RCA", each, at=at, length_mm=length_mm)]).mask)
        for each in (0.3, 0.75)
    )
    assert mild.flow.prediction.decision == "negative"
    assert "right at the right ostium" in tight.flow.prediction.decision_reason


@pytest.mark.parametrize(
    ("seed", "artery", "at_mm", "length_mm"),
    [
        pytest.param(35, "LM", 2.85, 4, id="short, and at a slant to the root"),
        pytest.param(66, "RCA", 4.1, 10, id="in a bend"),
        pytest.param(41, "LM", 2.8, 6, id="behind a rim that passes for a pointed end"),
        pytest.param(319, "RCA", 1.8, 6, id="parted from the root"),
        pytest.param(608, "LM", 0.8, 10, id="the mask starts in the throat"),
    ],
)
def test_a_neck_is_found_whatever_the_way_in_is_like(seed, artery, at_mm, length_mm):
    vessel = next(each for each in make_varied_phantom(seed).vessels if each.name == artery)
    stenosis = Stenosis(artery, 0.8, at=at_mm / arc_mm(vessel.points_ras_mm)[-1], length_mm=length_mm)
    flow = evaluate(make_varied_phantom(seed, stenoses=[stenosis]).mask).flow.prediction
    assert "right at the" in flow.decision_reason


@pytest.mark.parametrize(("seed", "aorta"), [(845, "scraps"), (946, "flared"), (830, "flared")])
def test_neither_the_other_tree_behind_an_ostium_nor_a_funnels_corner_is_a_neck(seed, aorta):
    variant = replace(Variant.random(np.random.default_rng(seed)), aorta=aorta)
    doubts = evaluate(make_varied_phantom(seed, variant=variant).mask).flow.prediction.doubts
    assert not [each for each in doubts if "right at the" in each]


@pytest.mark.parametrize("seed", [12004, 12089, 12124])
def test_an_ostium_on_one_of_a_rims_corners_is_no_narrowing(seed):
    assert evaluate(make_varied_phantom(seed).mask).flow.prediction.decision == "negative"


def test_a_rims_corner_that_points_at_the_rca_does_not_make_it_part_of_the_left_tree():
    assert evaluate(make_varied_phantom(16025).mask).flow.prediction.doubts == ()


@pytest.mark.parametrize("seed", [11193, 12291])
def test_a_neck_that_taking_a_scrap_off_left_is_no_lesion(seed):
    flow = evaluate(make_varied_phantom(seed).mask).flow.prediction
    assert (flow.decision, flow.lesions) == ("negative", ())


@pytest.mark.parametrize("length_mm", [14, 80])
@pytest.mark.parametrize(("radius_mm", "is_doubted"), [(0.5, False), (1.4, True)])
def test_a_stump_just_behind_an_ostium_is_doubted_and_a_speck_is_not(radius_mm, is_doubted, length_mm):
    vessel = tube(line((0, 0, 0), length_mm * DOWN), 1.5)
    end_mm = (mask(vessel).grid.to_ras(vessel.indices) @ DOWN).min()
    behind = ball((end_mm - 1 - radius_mm) * DOWN, radius_mm)
    doubts = evaluate(mask(vessel | behind), settings=FROM_THE_ORIGIN).flow.prediction.doubts
    assert any("right at the" in each for each in doubts) == is_doubted


@pytest.mark.parametrize(("seed", "aorta"), [(36, "none"), (54, "scraps")])
def test_with_no_left_main_a_vessel_that_is_parted_near_its_mouth_is_not_given_a_new_one(seed, aorta):
    variant = replace(Variant.random(np.random.default_rng(seed)), no_left_main=True, ramus=False, aorta=aorta)
    parted = Stenosis("LCx", 0.97, at=0.03 + seed / 1000, length_mm=10)
    result = evaluate(make_varied_phantom(seed, variant=variant, stenoses=[parted]).mask)
    assert (result.flow.prediction.decision, result.breaks[0].territory) == ("indeterminate", "LCx")
