"""Ostia and gaps in a heart of straight tubes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, evaluate, repair
from CoronaryTopologyLib.volumes.grid import Grid
from Testing.answers import ostium_error_mm, traced
from Testing.shapes import GRID, ball, line, tube
from Testing.stick_heart import FORK, LEFT, RIGHT, point_on, stick_heart, vessel

OSTIA = {"left": LEFT, "right": RIGHT}
LEFT_TREE = ("LM", "LAD", "D1", "LCx")


def flow_of(heart):
    return evaluate(heart).flow.prediction


def half_ball(centre, radius_mm, outwards):
    """A scrap of aorta behind an ostium."""
    voxels = ball(centre, radius_mm)
    return voxels[(GRID.to_ras(voxels.indices) - centre) @ outwards <= 0]


def test_a_whole_heart_has_its_ostia_and_no_doubt():
    result = evaluate(stick_heart())
    flow = result.flow.prediction
    assert ostium_error_mm(traced(stick_heart()), OSTIA) < 2
    assert (result.breaks, flow.doubt_codes, flow.decision) == ((), (), "negative")


@pytest.mark.parametrize("radius_mm", [1.0, 1.7])
@pytest.mark.parametrize("at_mm", [0, 8])
def test_a_conus_is_not_the_ostium_however_wide_it_is_and_wherever_it_rises(at_mm, radius_mm):
    origin = point_on("RCA", at_mm)
    conus = tube(line(origin, origin + np.array([2, 10, 9]), origin + np.array([-12, 26, 10])), radius_mm)
    assert ostium_error_mm(traced(stick_heart(conus)), OSTIA) < 4


@pytest.mark.parametrize(("side", "without"), [("left", ("RCA", "PDA")), ("right", LEFT_TREE)])
def test_a_lone_tree_gets_its_side(side, without):
    assert ostium_error_mm(traced(stick_heart(without=without)), {side: OSTIA[side]}) < 2


@pytest.mark.parametrize(
    ("name", "at_mm", "width_mm"), [("RCA", 6, 9), ("RCA", 50, 18), ("LAD", 60, 8), ("LCx", 0, 10)]
)
def test_a_gap_leaves_the_ostia_and_is_listed_in_its_artery(name, at_mm, width_mm):
    stump = [vessel(name, 0, at_mm)] if at_mm else []
    heart = stick_heart(*stump, vessel(name, at_mm + width_mm), without=[name])
    (gap,) = evaluate(heart).breaks
    assert ostium_error_mm(traced(heart), OSTIA) < 2
    assert (gap.territory, math.dist(gap.position_ras_mm, point_on(name, at_mm + width_mm / 2)) < 3) == (name, True)


def test_specks_make_no_gaps_and_no_doubt():
    random, heart = np.random.default_rng(0), stick_heart()
    on_the_tree = GRID.to_ras(heart.voxels.indices[random.integers(len(heart.voxels), size=300)])
    specks = [ball(each + random.normal(0, 9, 3), random.uniform(0.4, 1.5)) for each in on_the_tree]
    near = heart.voxels.dilated(2)
    result = evaluate(stick_heart(*(each for each in specks if not near.contains(each.keys).any())))
    assert result.metrics.betti0 > 200
    assert (result.breaks, result.flow.prediction.decision) == ((), "negative")


def test_a_mask_that_is_mostly_noise_is_called_that_alone_with_no_gaps():
    random = np.random.default_rng(0)
    strands = [tube([start, start + random.normal(0, 6, 3)], 0.7) for start in random.uniform(-70, 70, (250, 3))]
    noisy = stick_heart(vessel("LAD", 0, 40), vessel("LAD", 48), *strands, without=["LAD"])
    result = evaluate(noisy)
    flow = result.flow.prediction
    assert (result.breaks, flow.doubt_codes, flow.decision) == ((), ("noise",), "indeterminate")
    assert repair(noisy).joins == ()


@pytest.mark.parametrize("radius_mm", [5, 8])
def test_a_scrap_of_aorta_moves_no_ostium_and_makes_no_lesion(radius_mm):
    heart = stick_heart(half_ball(LEFT, radius_mm, (-1, 0, 0)), half_ball(RIGHT, radius_mm, (0.8, 0.6, 0)))
    flow = flow_of(heart)
    assert ostium_error_mm(traced(heart), OSTIA) < 3
    assert (flow.decision, flow.lesions) == ("negative", ())
    assert flow.min_ffr == pytest.approx(flow_of(stick_heart()).min_ffr, abs=0.015)


def test_a_ring_of_aorta_is_taken_off_and_does_not_become_an_artery():
    angles, across = np.linspace(0, 2 * np.pi, 40)[:, None], np.subtract(RIGHT, LEFT) / 2
    behind = np.cross(across, (0, 0, 1)) * np.linalg.norm(across) / np.linalg.norm(across[:2])
    heart = stick_heart(tube(LEFT + across + np.cos(angles) * across + np.sin(angles) * behind, 1.6))
    anatomy = traced(heart)
    assert ostium_error_mm(anatomy, OSTIA) < 7
    assert anatomy.tree.step_mm.sum() == pytest.approx(traced(stick_heart()).tree.step_mm.sum(), abs=12)


@pytest.mark.parametrize("apart_mm", [1.2, 1.65, 3])
def test_with_no_left_main_both_mouths_are_fed_whether_they_merge_touch_or_stand_apart(apart_mm):
    mouths = [
        tube(line((0, side * apart_mm, 40), (-5, side * (apart_mm + 1.5), 40), point_on(name, 12)), 1.7)
        for side, name in ((1, "LAD"), (-1, "LCx"))
    ]
    result = evaluate(stick_heart(*mouths, vessel("LAD", 12), vessel("LCx", 12), without=["LM", "LAD", "LCx"]))
    flow = result.flow.prediction
    assert (result.breaks, flow.lesions, flow.decision) == ((), (), "negative")
    assert {flow.territories[each].status for each in ("LAD", "LCx")} == {"perfused"}


def test_with_its_left_main_erased_neither_branch_is_cleared():
    flow = flow_of(stick_heart(vessel("LAD", 5), vessel("LCx", 5), without=["LM", "LAD", "LCx"]))
    assert [flow.territories[each].decision for each in ("LAD", "LCx", "RCA")] == [*["indeterminate"] * 2, "negative"]


def test_trees_that_touch_are_parted_and_doubted():
    heart = stick_heart(tube(line(point_on("LCx", 70), point_on("PDA", 0)), 0.7))
    assert ostium_error_mm(traced(heart), OSTIA) < 2
    assert flow_of(heart).doubt_codes == ("trees_touch",)


@pytest.mark.parametrize(("flips", "how"), [((-1, -1, 1), "LPS to RAS"), ((1, 1, -1), "upside down")])
def test_a_mirrored_header_is_named(flips, how):
    heart = stick_heart()
    flipped = type(heart).from_array(heart.to_array(), np.diag([*flips, 1]) @ GRID.affine)
    assert how in flow_of(flipped).decision_reason


def test_a_placed_ostium_is_kept_and_leaves_the_other_alone():
    far_end = tuple(point_on("PDA", 40))
    assert ostium_error_mm(traced(stick_heart(), right_ostium_ras_mm=far_end), OSTIA | {"right": far_end}) < 2
    with pytest.raises(InputError, match="more than 6 mm from any vessel"):
        traced(stick_heart(), left_ostium_ras_mm=(500, 0, 0))
    with pytest.raises(InputError, match="in one place"):
        traced(stick_heart(), left_ostium_ras_mm=FORK, right_ostium_ras_mm=FORK)


def test_a_shifted_header_moves_the_ostia_with_it_and_changes_no_ffr():
    heart, affine = stick_heart(), GRID.affine.copy()
    affine[:3, 3] += (100.3, -250.7, 31)
    before, after = flow_of(heart), flow_of(replace(heart, stored=Grid(GRID.shape, affine)))
    assert np.subtract(after.ostia_ras_mm.right, before.ostia_ras_mm.right) == pytest.approx(
        (100.3, -250.7, 31), abs=0.02
    )
    assert after.min_ffr == pytest.approx(before.min_ffr, abs=1e-9)
