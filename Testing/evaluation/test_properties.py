from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib import Mask, Settings, evaluate, write_result
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from CoronaryTopologyLib.metrics.table import METRICS
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from CoronaryTopologyLib.report import wording
from CoronaryTopologyLib.volumes.grid import Grid
from Testing.blobs import blobs
from Testing.cases import assert_same, damaged, findings_of, phantom, point_on

LAS = np.diag([-0.6, 0.6, 0.9, 1])
models = st.sampled_from(["calibrated", "physiological"])


def array_with(*voxels):
    array = np.zeros((18, 16, 20), bool)
    for voxel in voxels:
        array[voxel] = True
    return array


DEGENERATE = {
    "one voxel": array_with((5, 5, 5)),
    "two voxels": array_with((5, 5, 5), (5, 5, 6)),
    "no skeleton": array_with(np.s_[4:8, 4:8, 2:18]),
    "one line": array_with(np.s_[5, 5, :]),
    "a ring": array_with(np.s_[3:9, 3:9, 5]) ^ array_with(np.s_[4:8, 4:8, 5]),
    "on the edge": array_with(np.s_[:3, :3, :], np.s_[:, :3, -3:]),
    "everything": array_with(np.s_[:]),
}
masks = st.one_of(blobs, st.sampled_from([*DEGENERATE.values()]))


def assert_whole(result):
    """It survives JSON, so nothing is NaN; it can be put in words; and each undefined value is explained."""
    assert from_json(to_json(result), "result") == result
    assert wording.headline(result).endswith(".")
    explained = " ".join(result.warnings)
    if result.flow.reference:
        undefined = {key for key in METRICS if getattr(result.metrics, key) is None}
        assert all(METRICS[key].label in explained for key in undefined - {"ct_agreement"})  # which needs a CTA
    assert result.flow.prediction.min_ffr is not None or "has no FFR" in explained


@given(st.one_of(masks, st.just(array_with())), masks, models, st.sampled_from([0.5, 1, 3]))
@settings(max_examples=120)
def test_any_mask_gives_a_whole_result(prediction, reference, model, scale):
    prediction, reference = (Mask.from_array(each, LAS * [scale, scale, scale, 1]) for each in (prediction, reference))
    assert_whole(evaluate(prediction, reference, myocardium=reference, settings=Settings(flow_model=model)))
    assert_whole(evaluate(prediction, myocardium=reference))


@pytest.mark.parametrize("kind", DEGENERATE)
def test_a_degenerate_mask_against_itself_has_no_break(kind):
    mask = Mask.from_array(DEGENERATE[kind], LAS)
    result = evaluate(mask, mask)
    assert_whole(result)
    assert (result.metrics.dice, result.metrics.hd95_mm, result.breaks) == (1, 0, ())


@pytest.mark.parametrize("array", [array_with(), DEGENERATE["one voxel"]], ids=["empty", "one voxel"])
def test_even_no_vessel_has_a_report(array, tmp_path):
    write_result(evaluate(Mask.from_array(array, LAS)), tmp_path)
    assert "no FFR and no decision" in (tmp_path / "report.html").read_text(encoding="utf-8")


@given(st.integers(0, 10**6), st.floats(0, 30), st.tuples(*[st.floats(-900, 900)] * 3))
@settings(max_examples=8)
def test_a_shift_or_a_turn_changes_no_score(seed, degrees, shift_mm):
    axis, motion = np.random.default_rng(seed).normal(size=3), np.eye(4)
    motion[:3] = np.column_stack(
        [Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), True).as_matrix(), shift_mm]
    )
    pair = damaged(), phantom().mask
    moved = [replace(each, stored=Grid(each.grid.shape, motion @ each.grid.affine)) for each in pair]
    assert_same(
        findings_of(evaluate(*moved)),
        findings_of(evaluate(*pair)),
        ignore=("position_ras_mm", "ends_ras_mm", "ostia_ras_mm"),
    )


@given(st.integers(0, 1000), st.sampled_from(["LAD", "LCx", "RCA"]), st.floats(0.1, 0.7), models)
@settings(max_examples=10)
def test_flow_is_conserved_and_ffr_never_rises_downstream(seed, artery, stenosis, model):
    mask = make_phantom(seed, stenoses=[Stenosis(artery, stenosis, at=0.2)]).mask
    result = evaluate(mask, mask, settings=Settings(flow_model=model))
    tree = result.centrelines.prediction
    parent, flow, ffr = np.array(tree.parent), np.array(tree.flow_ml_s, float), np.array(tree.ffr, float)
    children = np.flatnonzero((parent >= 0) & (flow > 0))
    passed_on = np.bincount(parent[children], flow[children], len(parent))
    drained = np.array(tree.drained_ml_s, float)
    assert passed_on + drained == pytest.approx(flow, abs=3e-4)  # kept to four decimals
    assert drained.sum() == pytest.approx(result.flow.prediction.total_flow_ml_s, abs=2e-3)
    assert model == "physiological" or not drained[passed_on > 0].any()
    assert (ffr[children] <= ffr[parent[children]]).all()


def test_the_papers_figures_are_the_calibrated_models_and_change_no_other():
    default, calibrated = (
        evaluate(damaged(), phantom().mask, settings=Settings(flow_model=model)).flow for model in (None, "calibrated")
    )
    minima = calibrated.prediction.min_ffr, calibrated.reference.min_ffr
    assert (default.model, default.paper) == ("physiological", calibrated.paper)
    assert (default.paper.prediction, default.paper.reference) == minima
    assert default.paper.agreement is ((minima[0] <= 0.8) == (minima[1] <= 0.8))
    assert default.reference == evaluate(phantom().mask).flow.prediction


def test_a_guessed_width_is_warned_of_where_no_decision_says_it():
    guessed = Settings(flow_model="calibrated", guessed_ras_mm=(tuple(point_on(phantom(), "LAD", 0.3)),))
    (warning,) = (each for each in evaluate(damaged(), phantom().mask, settings=guessed).warnings if "guess" in each)
    assert warning.startswith("The width of damaged is a guess")


@pytest.mark.parametrize("given", ["label.nii.gz", np.ones((3, 3, 3))])
def test_a_path_or_an_array_is_pointed_to_the_readers(given):
    for masks in ((given,), (phantom().mask, given)):
        with pytest.raises(TypeError, match="read_mask"):
            evaluate(*masks)


def test_raising_from_progress_cancels():
    def cancel_halfway(fraction, step):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(damaged(), progress=cancel_halfway)
