"""The interval round an FFR, and the resolution that it rests on."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Mask, Settings, evaluate
from CoronaryTopologyLib.evaluation.perfusion import solve_physiological
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.flow.resolution import resolution_mm
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.cases import damaged, phantom
from Testing.resaving import repeated
from Testing.shapes import grid_of, line, mask, tube
from Testing.stenoses import narrowed_tube

LESION = [(0, 10, 0.55)]


def width_of(vessel, settings=FROM_THE_ORIGIN):
    return np.ptp(evaluate(vessel, settings=settings).flow.prediction.min_ffr_range)


@pytest.mark.parametrize("saved_mm", [(0.35, 0.35, 0.35), (0.31, 0.31, 0.5), (0.45, 0.45, 0.7)])
def test_repeated_voxels_keep_the_resolution_that_they_had(saved_mm):
    coarse = narrowed_tube(3, LESION, (0.5, 0.6, -0.6), grid_of((0.7,) * 3))
    assert resolution_mm(repeated(coarse, saved_mm)) == pytest.approx(0.7, rel=0.03)


@pytest.mark.parametrize("direction", [DOWN, (0, 0, -1)])
def test_a_mask_that_was_drawn_on_its_grid_has_its_voxels_resolution(direction):
    assert resolution_mm(narrowed_tube(3, [], direction, grid_of((0.3,) * 3))) == pytest.approx(0.3, rel=0.05)


def test_the_interval_widens_with_the_real_voxels_and_not_with_the_files():
    fine, coarse = (narrowed_tube(3.6, LESION, DOWN, grid_of((side,) * 3)) for side in (0.35, 0.7))
    assert width_of(repeated(coarse, (0.35,) * 3)) > 1.5 * width_of(fine)


def test_an_estimated_demand_is_unsure_and_a_given_one_is_not():
    """A straight tube's drop is in proportion to its flow, whose 90% interval is exp(±1.645 × 0.3)."""
    vessel = narrowed_tube(3, [], DOWN)
    estimated = evaluate(vessel, settings=replace(FROM_THE_ORIGIN, demand_ml_s=None))
    low, high = estimated.flow.prediction.min_ffr_range
    assert (1 - low) / (1 - high) == pytest.approx(np.exp(2 * 1.645 * 0.3), rel=0.12)
    assert width_of(vessel, estimated.settings) < (high - low) / 2


def test_the_chance_of_a_positive_rises_with_the_stenosis():
    flows = [
        evaluate(narrowed_tube(3.6, [(0, 10, each)], DOWN), settings=FROM_THE_ORIGIN).flow.prediction
        for each in (0.3, 0.64, 0.68, 0.8)
    ]
    chances = [each.probability_positive for each in flows]
    assert 0 == chances[0] < chances[1] < chances[2] < chances[3] == 1


def test_each_artery_has_its_own_and_the_case_has_the_worst():
    flow = evaluate(damaged()).flow.prediction
    arteries = [each for each in flow.territories.values() if each.min_ffr is not None]
    assert all(each.min_ffr_range[0] < each.min_ffr < each.min_ffr_range[1] for each in arteries)
    assert flow.min_ffr_range[0] <= min(each.min_ffr_range[0] for each in arteries)
    assert flow.probability_positive >= max(each.probability_positive for each in arteries)
    assert len({each.min_ffr_range for each in arteries}) == len(arteries) > 2


def test_the_papers_model_has_none():
    flow = evaluate(damaged(), phantom().mask, settings=Settings(flow_model="calibrated")).flow.prediction
    assert {flow.min_ffr_range, flow.probability_positive, flow.territories["LCx"].min_ffr_range} == {None}


def test_it_is_the_same_whatever_the_axis_order_the_shift_or_the_side():
    heart = damaged()
    shifted = heart.grid.affine @ np.array([[1, 0, 0, -3], [0, 1, 0, -3], [0, 0, 1, -3], [0, 0, 0, 1]])
    restored = Mask.from_array(np.pad(heart.to_array(), 3).transpose(2, 0, 1), shifted[:, [2, 0, 1, 3]])
    reference = evaluate(phantom().mask, heart, settings=Settings(flow_model="physiological")).flow.reference
    alone = evaluate(heart).flow.prediction
    for other in (evaluate(restored).flow.prediction, reference):
        assert other.min_ffr_range == pytest.approx(alone.min_ffr_range, abs=1e-6)
        assert other.probability_positive == alone.probability_positive


def test_steps_of_no_length_at_the_root_solve():
    """As inside an aorta that feeds two mouths."""
    fork = 10 * DOWN
    one, other = fork + np.array([(30, 0, -40), (-30, 0, -40)])
    voxels = tube(line((0, 0, 0), fork, one), 1.5) | tube(line(fork, other), 1.5)
    traced = TracedMask(mask(voxels)).anatomy(FROM_THE_ORIGIN)
    tree = replace(traced.tree)
    vars(tree)["step_mm"] = traced.tree.step_mm * (traced.tree.depth_mm > 15)
    anatomy = replace(traced, tree=tree)
    solution = solve_physiological(anatomy, anatomy, tree.vessels.radius_mm, FROM_THE_ORIGIN)
    poiseuille = 8 * 0.035 * 4.5 * 1.5 / (np.pi * 0.15**4) / (90 * 1333.22)
    assert 1 - solution.ffr[tree.outlets] == pytest.approx([poiseuille] * 2, rel=0.15)
    assert np.median(np.min(list(solution.sampled_minima.values()), axis=0)) == pytest.approx(1 - poiseuille, abs=0.002)
