"""Each doubt about an artery, in a heart of straight tubes; and the diseases that a release cleared."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from Testing.answers import traced
from Testing.shapes import GRID, ball, line, tube
from Testing.stick_heart import LEFT, RIGHT, point_on, stick_heart, vessel
from training.tree.damage import examples_of


def flow_of(heart):
    return evaluate(heart).flow.prediction


def not_negative(flow):
    return {artery for artery, each in flow.territories.items() if each.decision != "negative"}


@pytest.mark.parametrize(
    ("artery", "last_mm", "without"),
    [
        pytest.param("LAD", 45, (), id="beyond its diagonal"),
        pytest.param("LAD", 24, (), id="at its diagonal, which then runs on in its place"),
        pytest.param("LCx", 18, (), id="LCx"),
        pytest.param("RCA", 58, ("PDA",), id="RCA"),
    ],
)
def test_an_artery_that_ends_early_is_not_negative_and_the_others_are(artery, last_mm, without):
    flow = flow_of(stick_heart(vessel(artery, 0, last_mm), without=[artery, *without]))
    assert (flow.decision, flow.doubt_codes, not_negative(flow)) == ("indeterminate", ("short_artery",), {artery})


def test_the_doubt_says_how_far_the_artery_was_followed():
    flow = flow_of(stick_heart(vessel("RCA", 0, 50), without=["RCA", "PDA"]))
    assert int(flow.decision_reason.split("only ")[1].split(" mm")[0]) == pytest.approx(50, abs=2)


@pytest.mark.parametrize(("rca_mm", "decision"), [(1.1, "negative"), (1.9, "indeterminate")])
def test_a_short_rca_is_whole_only_beside_a_wider_lcx_that_reaches_the_crux(rca_mm, decision):
    groove = tube(
        line(point_on("LCx", 0), *(point_on("LCx", at) for at in (20, 46, 69)), (-8, -26, -28), (4, -10, -32)), 1.7
    )
    rca = tube(line(*(point_on("RCA", at) for at in (0, 15.6, 38, 48))), rca_mm)
    flow = flow_of(stick_heart(groove, rca, without=["RCA", "LCx"]))
    assert (flow.dominance, flow.territories["RCA"].decision) == ("left", decision)


def test_a_thin_branch_that_runs_on_from_an_occluded_rca_does_not_make_it_a_lesser_one():
    way = line(point_on("LCx", 0), *(point_on("LCx", at) for at in (20, 46, 69)), (-8, -26, -28), (4, -10, -32))
    branch = tube(line(point_on("RCA", 14), point_on("RCA", 38), point_on("RCA", 50)), 0.8)
    flow = flow_of(stick_heart(tube(way, 1.7), vessel("RCA", 0, 14), branch, without=["RCA", "LCx"]))
    assert (flow.dominance, "short_artery" in flow.doubt_codes) == ("left", True)


def test_with_a_tree_missing_the_other_is_decided_and_the_case_is_not():
    flow = flow_of(stick_heart(without=["LM", "LAD", "D1", "LCx"]))
    assert (flow.territories["RCA"].decision, flow.decision) == ("negative", "indeterminate")
    assert flow.doubt_codes == ("missing_artery", "missing_artery")


def test_a_graft_voids_its_arterys_ffr():
    narrowed = vessel("LAD", lesion=(35, 10, 0.72))
    graft = tube(line(point_on("LAD", 60), (-30, 52, 30), (-12, 40, 62), (6, 22, 70)), 1.75)
    without, grafted = (flow_of(stick_heart(narrowed, *more, without=["LAD"])) for more in ([], [graft]))
    assert (without.decision, grafted.decision, grafted.doubt_codes[0]) == ("positive", "indeterminate", "graft")


@pytest.mark.parametrize("aorta_mm", [0, 12])
@pytest.mark.parametrize("middle_mm", [1.5, 3, 5])
def test_a_tight_lesion_at_an_ostium_is_never_negative_and_a_mild_one_is(middle_mm, aorta_mm):
    outwards = point_on("RCA", 1) - RIGHT
    decisions = []
    for stenosis in (0.3, 0.8):
        rca = vessel("RCA", lesion=(middle_mm, 8, stenosis))
        offsets = GRID.to_ras(rca.indices) - RIGHT
        rca = rca[(offsets @ outwards >= -0.5) | (np.linalg.norm(offsets, axis=1) > 5)]
        aorta = [ball(RIGHT - aorta_mm * outwards, aorta_mm)] * bool(aorta_mm)
        decisions.append(flow_of(stick_heart(rca, *aorta, without=["RCA"])).territories["RCA"].decision)
    assert decisions[0] == "negative" != decisions[1]


def test_a_tree_that_stops_short_of_the_masks_aorta_is_doubted():
    centre = np.mean([LEFT, RIGHT], axis=0)
    heart = stick_heart(ball(centre, np.linalg.norm(centre - LEFT)), vessel("RCA", 9), without=["RCA"])
    assert ("off_the_aorta" in (flow := flow_of(heart)).doubt_codes, not_negative(flow)) == (True, {"RCA"})


@settings(max_examples=6)
@given(st.integers(5000, 6000))
def test_any_mask_with_itself_as_reference_gives_what_it_gives_alone(seed):
    mask = TracedMask(examples_of(seed, 1)[0].mask)
    alone, both = evaluate(mask), evaluate(mask, mask)
    assert both.flow.prediction == both.flow.reference == alone.flow.prediction
    assert both.centrelines.prediction.main_vessels == alone.centrelines.prediction.main_vessels


@pytest.mark.parametrize(
    ("name", "doubted", "code"),
    [
        ("occluded-LAD60", "LAD", "short_artery"),
        ("occluded-RCA55", "RCA", "short_artery"),
        ("occluded-LCx10", "LCx", "short_artery"),
        ("no-left-tree", "LAD", "missing_artery"),
        ("diffuse-LAD50", "LAD", "thin_artery"),
        ("diffuse-RCA40", "RCA", "thin_artery"),
        ("graft-open", "LAD", "graft"),
    ],
)
def test_disease_that_leaves_no_gap_is_not_cleared(name, doubted, code, data):
    flow = flow_of(read_mask(data / "faults" / "disease" / f"{name}.nii.gz"))
    assert (flow.decision != "negative", doubted in not_negative(flow), code in flow.doubt_codes) == (True, True, True)
    assert not_negative(flow) - {"LM"} == ({"LAD", "LCx"} if name == "no-left-tree" else {doubted})


def test_a_loose_diagonal_reads_the_same_on_both_sides_and_alone(data):
    mask = TracedMask(read_mask(data / "faults" / "disease" / "loose-diagonal.nii.gz"))
    both = evaluate(mask, mask).flow
    assert both.prediction == both.reference == flow_of(mask)


def test_patients_have_their_ostia_and_no_doubt_about_them(data):
    doubted = []
    for name, expected in json.loads((data / "patients" / "expected.json").read_text()).items():
        mask = TracedMask(read_mask(data / "patients" / f"{name}.nii.gz"))
        flow = flow_of(mask)
        for side, position in expected["ostia_ras_mm"].items():
            assert np.linalg.norm(np.subtract(getattr(flow.ostia_ras_mm, side), position)) <= 7, (name, side)
        doubted += [name] * bool(set(flow.doubt_codes) - {"gap", "short_artery"})
    assert len(doubted) <= 1


def test_the_ostia_of_a_mask_with_its_aorta_are_where_the_trees_leave_it(data):
    tree = traced(read_mask(data / "patients" / "with-aorta.nii.gz")).tree
    assert [tree.vessels.on_aorta[node] for node in tree.ostia.values()] == [True, True]
