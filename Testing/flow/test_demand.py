"""Where healthy flow goes."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.flow.demand import thin_arteries
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.cases import phantom
from Testing.shapes import line, mask, tube
from Testing.stenoses import narrowed_tube, thinned


def flow_near(result, position):
    tree = result.centrelines.prediction
    return tree.flow_ml_s[np.linalg.norm(np.subtract(tree.points_ras_mm, position), axis=1).argmin()]


@pytest.mark.parametrize("diameter_mm", [2, 3, 4.5])
def test_a_vessel_of_constant_calibre_leaks_nothing(diameter_mm):
    tree = evaluate(narrowed_tube(diameter_mm, [], DOWN), settings=FROM_THE_ORIGIN).centrelines.prediction
    assert np.count_nonzero(tree.drained_ml_s) == 1
    assert tree.flow_ml_s == pytest.approx([3] * len(tree.flow_ml_s), rel=0.005)


@pytest.mark.parametrize("exponent", [7 / 3, 3])
def test_a_tapering_vessel_drains_as_it_narrows(exponent):
    """Its calibre suits a flow that falls evenly from 3 to 1 mL/s."""
    along = np.arange(0, 91, 3.0)
    vessel = mask(tube(along[:, None] * DOWN, 1.8 * np.interp(along, [0, 90], [1, 1 / 3]) ** (1 / exponent)))
    result = evaluate(vessel, settings=replace(FROM_THE_ORIGIN, murray_exponent=exponent))
    assert result.flow.prediction.total_flow_ml_s == pytest.approx(3, rel=0.005)
    assert [flow_near(result, each * DOWN) for each in (45, 90)] == pytest.approx([2, 1], abs=0.15)


def test_the_default_demand_suits_the_inlet():
    demands = [
        evaluate(
            narrowed_tube(each, [], DOWN), settings=replace(FROM_THE_ORIGIN, demand_ml_s=None)
        ).settings.demand_ml_s
        for each in (2, 3, 6)
    ]
    assert demands == pytest.approx([2.4 * (2 / 3) ** 3, 2.4, 12], rel=0.04)


@pytest.mark.parametrize(
    ("lengths_mm", "radii_mm", "ratio"),
    [((60, 25), (1.6, 1.6), (60 + 15) / (25 + 15)), ((40, 40), (2, 1.4), (2 / 1.4) ** 1.5)],
)
def test_a_fork_splits_by_length_and_by_half_the_power_of_calibre(lengths_mm, radii_mm, ratio):
    fork, ways = 20 * DOWN, np.array([(0.6, 0, -0.8), (-0.6, 0, -0.8)])
    voxels = tube(line((0, 0, 0), fork), max(radii_mm))
    for way, length_mm, radius_mm in zip(ways, lengths_mm, radii_mm, strict=True):
        voxels |= tube(line(fork, fork + length_mm * way), radius_mm)
    result = evaluate(mask(voxels), settings=FROM_THE_ORIGIN)
    first, second = (flow_near(result, fork + 8 * way) for way in ways)
    assert first / second == pytest.approx(ratio, rel=0.08)


def test_short_thick_side_branches_do_not_starve_the_artery():
    def heart(stenosis):
        artery = narrowed_tube(4.4, [(28, 10, stenosis)], DOWN).voxels | tube(
            line(80 * DOWN, (-30, 70, -70), (-30, 70, 0)), 2.2
        )
        for depth, aside in ((12, (25, 0, 0)), (21, (-25, 0, -8)), (30, (0, 25, -5))):
            artery |= tube(line(depth * DOWN, depth * DOWN + aside), 2.1)
        return evaluate(mask(artery), settings=replace(FROM_THE_ORIGIN, demand_ml_s=6))

    assert flow_near(heart(0), 40 * DOWN) > 6 / 2  # by calibre alone, a seventh
    assert heart(0.75).flow.prediction.decision == "positive"


def test_the_width_of_a_short_piece_beyond_a_tip_leaves_the_arterys_ffr_alone():
    along = np.arange(0, 81, 4.0)
    artery = tube(along[:, None] * DOWN, np.interp(along, [20, 60], [1.5, 0.8]))
    thin, wide = (
        evaluate(mask(artery | tube(line(86 * DOWN, 104 * DOWN), each)), settings=FROM_THE_ORIGIN)
        for each in (0.8, 1.1)
    )
    assert len(thin.breaks) == len(wide.breaks) == 1
    assert wide.flow.prediction.min_ffr == pytest.approx(thin.flow.prediction.min_ffr, abs=0.01)


@pytest.mark.parametrize("artery", ["LAD", "LCx", "RCA"])
def test_an_artery_that_is_narrowed_all_along_is_thin_and_has_a_lower_ffr(artery):
    healthy = TracedMask(phantom().mask)
    before = evaluate(healthy)
    tree = before.centrelines.prediction
    diseased = TracedMask(thinned(healthy.mask, tree, np.where(np.array(tree.artery) == artery, 0.6, 1)))
    assert [thin_arteries(each.anatomy(Settings())) for each in (healthy, diseased)] == [[], [artery]]
    was, now = (each.flow.prediction.territories[artery].min_ffr for each in (before, evaluate(diseased)))
    assert 1 - now > 1.5 * (1 - was)


@pytest.mark.parametrize(("name", "artery"), [("diffuse-LAD50", "LAD"), ("diffuse-RCA40", "RCA")])
def test_the_releases_diffuse_disease(name, artery, data):
    traced = TracedMask(read_mask(data / "faults" / "disease" / f"{name}.nii.gz"))
    assert thin_arteries(traced.anatomy(Settings())) == [artery]
    assert evaluate(traced).flow.prediction.territories[artery].probability_positive > 0.25


def test_a_prediction_that_lacks_a_branch_does_not_force_its_flow_down_the_rest():
    heart, settings = phantom(), Settings(flow_model="physiological")
    no_lcx = replace(heart.mask, voxels=heart.mask.voxels[heart.artery_labels != 3])
    flow = evaluate(no_lcx, heart.mask, settings=settings).flow
    assert flow.prediction.territories["LAD"].min_ffr == pytest.approx(
        flow.reference.territories["LAD"].min_ffr, abs=0.015
    )
