"""What a mask cannot show is never called negative."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.volumes.alignment import aligned
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.cases import damaged, phantom, point_on
from Testing.cuts import distance_to, erase_ball
from Testing.shapes import grid_of, line, mask, tube
from Testing.shared_data import anatomy_fault, imagecas
from Testing.stenoses import narrowed_tube

PHYSIOLOGICAL = replace(FROM_THE_ORIGIN, flow_model="physiological")
VESSEL = narrowed_tube(3, [], DOWN)


def cut(vessel, at_mm, width_mm):
    along = vessel.grid.to_ras(vessel.voxels.indices) @ DOWN
    return replace(vessel, voxels=vessel.voxels[abs(along - at_mm) > width_mm / 2])


def decisions(flow):
    return {artery: each.decision for artery, each in flow.territories.items()}


@pytest.mark.parametrize("reference", [None, VESSEL])
@pytest.mark.parametrize(
    ("at_mm", "width_mm", "decision"), [(40, 1, "indeterminate"), (60, 4, "indeterminate"), (73, 1, "negative")]
)
def test_a_gap_bridged_or_not_is_indeterminate_if_it_cuts_off_ten_mm(at_mm, width_mm, decision, reference):
    result = evaluate(cut(VESSEL, at_mm, width_mm), reference, settings=PHYSIOLOGICAL)
    flow = result.flow.prediction
    assert (len(result.breaks), flow.positive, decisions(flow)["RCA"]) == (1, False, decision)
    assert ("gap" in flow.doubt_codes) is (decision == "indeterminate")


def test_a_gap_that_the_reference_has_too_leaves_both_indeterminate():
    result = evaluate(cut(VESSEL, 40, 1), cut(VESSEL, 40, 1), settings=PHYSIOLOGICAL)
    assert result.breaks == ()
    assert [decisions(each)["RCA"] for each in (result.flow.prediction, result.flow.reference)] == ["indeterminate"] * 2


def test_a_positive_lesion_before_a_gap_stands():
    flow = evaluate(cut(narrowed_tube(3, [(0, 10, 0.68)], DOWN), 55, 4), settings=PHYSIOLOGICAL).flow.prediction
    assert flow.decision == "positive"


def test_a_gap_bears_on_its_own_artery_and_one_in_the_left_main_on_both_branches():
    heart, settings = phantom(), Settings(flow_model="physiological")
    for name, at, unsure in (("LAD", 0.7, {"LAD"}), ("LM", 0.7, {"LM", "LAD", "LCx"})):
        flow = evaluate(erase_ball(heart.mask, point_on(heart, name, at), 3), heart.mask, settings=settings).flow
        assert {artery for artery, each in decisions(flow.prediction).items() if each != "negative"} == unsure
        assert (flow.prediction.decision, flow.reference.decision) == ("indeterminate", "negative")


def test_calibrated_decides_nothing():
    flow = evaluate(damaged(), phantom().mask, settings=Settings(flow_model="calibrated")).flow
    assert {flow.prediction.decision, flow.reference.decision, *decisions(flow.prediction).values()} == {None}


def test_a_guessed_width_is_not_negative():
    flow = evaluate(VESSEL, settings=replace(PHYSIOLOGICAL, guessed_ras_mm=(tuple(40 * DOWN),))).flow.prediction
    assert (decisions(flow)["RCA"], flow.doubt_codes[0]) == ("indeterminate", "guessed_width")


def test_a_positive_with_no_lesion_is_doubted():
    thin, narrowed = (narrowed_tube(*each, DOWN) for each in ((1.7, []), (3, [(0, 10, 0.68)])))
    for vessel, doubted in ((thin, True), (narrowed, False)):
        flow = evaluate(vessel, settings=PHYSIOLOGICAL).flow.prediction
        assert (flow.positive, any("no lesion to explain" in each for each in flow.doubts)) == (True, doubted)


def test_a_borderline_throat_of_two_voxels_is_indeterminate():
    fine, coarse = (
        evaluate(narrowed_tube(3, [(0, 10, 0.5)], DOWN, grid_of((side,) * 3)), settings=PHYSIOLOGICAL).flow.prediction
        for side in (0.3, 0.7)
    )
    assert (decisions(fine)["RCA"], coarse.positive, decisions(coarse)["RCA"]) == ("negative", False, "indeterminate")
    assert "may_be_positive" in coarse.doubt_codes


@pytest.mark.parametrize("apart_mm", [1.7, 2.6])
def test_a_vein_fused_along_a_stenosis_is_not_negative(apart_mm):
    aside = apart_mm * np.cross(DOWN, (0, 1, 0))
    vein = tube(line(10 * DOWN + aside, 42 * DOWN + aside), 1.3)
    flow = evaluate(mask(narrowed_tube(3, [(0, 10, 0.75)], DOWN).voxels | vein), settings=PHYSIOLOGICAL).flow.prediction
    assert (flow.positive, decisions(flow)["RCA"]) == (False, "indeterminate")
    assert distance_to(flow.fusions, 25 * DOWN) < 15


@pytest.mark.parametrize("reference", [None, VESSEL])
def test_a_breaks_distance_from_the_ostium_is_that_of_its_marker(reference):
    result = evaluate(cut(VESSEL, 40, 10), reference, settings=PHYSIOLOGICAL)
    (gap,), ostium = result.breaks, result.flow.prediction.ostia_ras_mm.right
    assert gap.place.from_ostium_mm == pytest.approx(np.linalg.norm(np.subtract(gap.position_ras_mm, ostium)), abs=0.6)


def test_two_branches_that_only_touch_are_no_fusion():
    branch = tube(line(15 * DOWN, 30 * DOWN + (12, 0, 4), 45 * DOWN + (2.6, 0, 0.8), 60 * DOWN + (14, 0, 4)), 1.3)
    flow = evaluate(mask(VESSEL.voxels | branch), settings=PHYSIOLOGICAL).flow.prediction
    assert (len(flow.loops), flow.fusions, decisions(flow)["RCA"]) == (1, (), "negative")


@pytest.mark.usefixtures("data")
class TestTheReleasesFaults:
    def test_a_stenosis_that_parts_the_mask(self):
        result = evaluate(anatomy_fault("parted-stenosis"))
        assert decisions(result.flow.prediction)["LAD"] in ("positive", "indeterminate")
        assert distance_to(result.breaks, (-55, 180, -195)) <= 6

    def test_a_vein_along_a_stenosis(self):
        flow = evaluate(anatomy_fault("vein-along-stenosis")).flow.prediction
        assert (flow.decision, "fused along the RCA" in flow.decision_reason) == ("indeterminate", True)
        assert distance_to(flow.fusions, (20, 210, 72)) <= 10

    def test_a_vein_that_touches_upstream(self):
        touched = aligned(anatomy_fault("vein-touching"), imagecas(1))
        without = replace(touched, voxels=touched.voxels[imagecas(1).voxels.contains(touched.voxels.keys)])
        assert evaluate(touched).flow.prediction.min_ffr == pytest.approx(
            evaluate(without).flow.prediction.min_ffr, abs=0.03
        )
