"""A straight 100 mm vessel down the S axis, whose breaks can be read off."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate
from Testing.cases import phantom, point_on
from Testing.cuts import erase_ball
from Testing.shapes import ball, line, mask, tube
from Testing.stick_heart import point_on as stick_point
from Testing.stick_heart import stick_heart, vessel

OSTIUM = Settings(right_ostium_ras_mm=(0, 0, 50))
VESSEL = tube(line((0, 0, 50), (0, 0, -50)), 1.5)


def without(low, high, voxels=VESSEL):
    height = mask(voxels).grid.to_ras(voxels.indices)[:, 2]
    return voxels[(height < low) | (height > high)]


def compared(prediction, reference=VESSEL, settings=OSTIUM):
    return evaluate(mask(prediction), mask(reference), settings=settings)


def test_a_gap_has_its_place_and_the_length_cut_off():
    result = compared(without(18, 22))
    (gap,) = result.breaks
    assert (gap.kind, gap.territory) == ("gap", "RCA")
    assert gap.position_ras_mm == pytest.approx((0, 0, 20), abs=2)
    assert gap.cut_off_mm == pytest.approx(70, abs=2)
    assert result.metrics.perfused_fraction == pytest.approx(0.3, abs=0.02)


def test_a_cut_off_territory_is_unperfused_and_never_healthy():
    mostly, partly = (compared(without(at, at + 4)).flow.prediction.territories["RCA"] for at in (18, -22))
    assert (mostly.status, mostly.min_ffr) == ("unperfused", None)
    assert (partly.status, partly.unperfused_mm) == ("partly unperfused", pytest.approx(30, abs=2))


def test_a_vessel_that_never_resumes_is_truncated():
    (end,) = compared(without(-60, -20)).breaks
    assert (end.kind, end.cut_off_mm) == ("truncated", pytest.approx(29, abs=3))


def test_erosion_at_either_end_is_no_break():
    result = compared(without(47, 60, without(-60, -47)))
    assert (result.breaks, result.metrics.perfused_fraction) == ((), pytest.approx(1, abs=0.02))


def test_a_prediction_that_misses_the_ostium_is_cut_off_whole():
    result = compared(without(35, 60))
    assert [(each.kind, round(each.cut_off_mm, -1)) for each in result.breaks] == [("gap", 100)]
    assert (result.flow.prediction.min_ffr, result.flow.agreement) == (None, False)


def test_a_gap_under_one_and_a_half_mm_is_a_break_and_is_bridged_for_flow():
    result = compared(without(19.9, 20.9))  # two planes of 0.5 mm
    assert [each.kind for each in result.breaks] == ["gap"]
    assert [each.width_mm for each in result.flow.prediction.bridges] == [1.0]
    assert result.flow.prediction.territories["RCA"].status == "perfused"
    assert result.flow.paper.prediction == pytest.approx(0.85, abs=0.01)


def test_a_gap_of_one_and_a_half_mm_is_not_bridged():
    assert compared(without(19.9, 21.4)).flow.prediction.bridges == ()


def test_a_bridged_speck_is_no_outlet():
    specked = compared(VESSEL | ball((3, 0, 0), 0.7), settings=replace(OSTIUM, flow_model="calibrated")).flow
    assert len(specked.prediction.bridges) == 1
    assert specked.prediction.total_flow_ml_s == pytest.approx(specked.reference.total_flow_ml_s)


def test_left_is_never_bridged_to_right():
    settings = replace(OSTIUM, left_ostium_ras_mm=(-30, 0, 50))
    voxels = VESSEL | tube(line((-30, 0, 50), (-4, 0, -40)), 1.5)
    assert compared(voxels, voxels, settings).flow.prediction.bridges == ()


def test_a_gap_that_the_reference_has_too_is_no_break():
    gapped = without(19.9, 20.9)
    result = compared(gapped, gapped)
    assert (result.breaks, result.metrics.perfused_fraction) == ((), 1)


def test_with_no_reference_a_piece_that_continues_a_tip_is_suspected():
    (gap,) = evaluate(mask(without(18, 22)), settings=OSTIUM).breaks
    assert (gap.kind, gap.position_ras_mm) == ("suspected", pytest.approx((0, 0, 20), abs=1.5))


def test_a_long_gap_and_one_beside_the_ostium_are_suspected_too():
    heart = phantom()
    for places in ((0.05,), np.arange(0.55, 0.7, 0.01)):
        cut = heart.mask
        for at in places:
            cut = erase_ball(cut, point_on(heart, "RCA", at), 3)
        result = evaluate(cut)
        assert [(each.kind, each.territory) for each in result.breaks] == [("suspected", "RCA")]
        assert "unperfused" in result.flow.prediction.territories["RCA"].status


def test_a_piece_that_runs_alongside_is_not_suspected():
    left, alongside = tube(line((-30, 0, 50), (-60, 0, 0)), 1.5), tube(line((9, 0, 10), (9, 0, -22)), 1.2)
    result = evaluate(mask(VESSEL | left | alongside), settings=replace(OSTIUM, left_ostium_ras_mm=(-30, 0, 50)))
    assert result.breaks == ()
    assert "stray_vessel" in result.flow.prediction.doubt_codes


def test_a_false_join_is_reported_and_does_not_hide_the_gap_that_it_feeds():
    branch = tube(line((0, 0, 40), (20, 0, 20), (20, 0, -40)), 1.2)
    join = tube(line((20, 0, -30), (0, 0, -30)), 0.8)
    result = compared(without(-2, 2) | branch | join, VESSEL | branch)
    assert [each.position_ras_mm for each in result.false_joins] == [pytest.approx((10, 0, -30), abs=3)]
    assert [(each.kind, each.position_ras_mm) for each in result.breaks] == [("gap", pytest.approx((0, 0, 0), abs=2))]


def test_a_pullback_stops_at_the_gap_and_takes_no_side_branch():
    cut = stick_heart(vessel("LAD", 0, 35), vessel("LAD", 41), without=["LAD"])
    for reference in (stick_heart(), None):
        tree = evaluate(cut, reference).centrelines.prediction
        assert tree.points_ras_mm[tree.main_paths["LAD"][-1]] == pytest.approx(stick_point("LAD", 35), abs=2)


def test_a_join_of_left_to_right_names_both_arteries():
    heart = phantom()
    link = tube(line(point_on(heart, "LCx", 0.95), point_on(heart, "RCA", 0.95)), 0.7, heart.mask.grid)
    result = evaluate(replace(heart.mask, voxels=heart.mask.voxels | link), heart.mask)
    assert ([each.territories for each in result.false_joins], result.breaks) == ([("LCx", "RCA")], ())


@pytest.mark.parametrize("reference", [mask(VESSEL), None])
def test_a_second_gap_beyond_a_first_is_listed_with_both_its_ends(reference):
    first, second = evaluate(mask(without(18, 22, without(-23, -17))), reference, settings=OSTIUM).breaks
    assert (first.beyond_another, second.beyond_another) == (False, True)
    assert first.cut_off_mm - second.cut_off_mm == pytest.approx(40, abs=2)
    heights = [end[2] for each in (first, second) for end in each.ends_ras_mm]
    assert heights == pytest.approx([22, 18, -17, -23], abs=2)


def test_an_early_end_beyond_a_gap_is_listed():
    breaks = compared(without(18, 22, without(-60, -30))).breaks
    assert [(each.kind, each.ends_ras_mm is None) for each in breaks] == [("gap", False), ("truncated", True)]


def test_a_piece_between_two_arteries_that_end_tip_to_tip_clears_neither():
    right, between, left = (
        tube(line((0, 0, start), (0, 0, end)), 1.2) for start, end in ((50, 0), (-6.4, -30), (-55, -38.4))
    )
    result = evaluate(mask(right | between | left), settings=replace(OSTIUM, left_ostium_ras_mm=(0, 0, -55)))
    heights = {each.territory: each.position_ras_mm[2] for each in result.breaks}
    assert heights == pytest.approx({"RCA": -3.2, "LAD": -34.2}, abs=1.5)
    assert {result.flow.prediction.territories[artery].decision for artery in heights} == {"indeterminate"}
