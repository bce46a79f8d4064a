"""Real references, and scripted edits of them."""

from dataclasses import asdict, replace
from functools import cache
from itertools import islice

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing.cuts import distance_to, seeded_cuts
from Testing.shared_data import imagecas, imagecas_expected, real_heart

pytestmark = pytest.mark.usefixtures("data")
both_cases = pytest.mark.parametrize("case", [1, 2])
EDITS = ("eroded", "cut-junction", "cut-lad", "cut-rca", "narrowed-rca", "rough")


@cache
def reference(case):
    return TracedMask(imagecas(case))


@cache
def compared(case, edit):
    return evaluate(imagecas(case, edit), reference(case))


def site(case, edit):
    return imagecas_expected(case)["edits"][edit]["site_ras_mm"]


@both_cases
@pytest.mark.parametrize("edit", EDITS)
def test_the_expected_scores_and_ostia(case, edit):
    result, expected = compared(case, edit), imagecas_expected(case)
    for key, value in expected["edits"][edit]["metrics"].items():
        assert getattr(result.metrics, key) == pytest.approx(value, abs=1e-6), key
    for flow in (result.flow.prediction, result.flow.reference):
        for side, position in asdict(flow.ostia_ras_mm).items():
            assert np.linalg.norm(np.subtract(position, real_heart(f"imagecas-{case}")[1][side])) <= 6


@both_cases
@pytest.mark.parametrize(("edit", "territory"), [("cut-lad", "LAD"), ("cut-rca", "RCA")])
def test_a_cut_is_exactly_one_gap_with_or_without_a_reference(case, edit, territory):
    for result, kind in ((compared(case, edit), "gap"), (evaluate(imagecas(case, edit)), "suspected")):
        assert [(each.kind, each.territory) for each in result.breaks] == [(kind, territory)]
        assert distance_to(result.breaks, site(case, edit)) <= 6
        assert "unperfused" in result.flow.prediction.territories[territory].status


@both_cases
def test_a_cut_junction_is_one_broken_junction_and_a_gap_there(case):
    result = compared(case, "cut-junction")
    broken = [each for each in result.junctions if not each.preserved]
    assert (len(broken), [each.kind for each in result.breaks]) == (1, ["gap"])
    assert max(distance_to(places, site(case, "cut-junction")) for places in (broken, result.breaks)) <= 6


@both_cases
@pytest.mark.parametrize("edit", [None, "narrowed-rca", "eroded"])
def test_a_connected_tree_has_no_break_and_no_false_join(case, edit):
    assert (compared(case, edit).breaks, compared(case, edit).false_joins) == ((), ())


@pytest.mark.parametrize("stray", [(0, 0, 0), (1, 0, 1), (0, 1, 0)])
def test_a_stray_voxel_changes_no_ffr(stray):
    flow = evaluate(replace(imagecas(1), voxels=imagecas(1).voxels | VoxelSet.of([stray])), reference(1)).flow
    for artery, wanted in flow.reference.territories.items():
        found = flow.prediction.territories[artery]
        assert (found.status, found.decision) == (wanted.status, wanted.decision)
        assert (found.min_ffr, *found.min_ffr_range) == pytest.approx(
            (wanted.min_ffr, *wanted.min_ffr_range), abs=1e-12
        )


@both_cases
def test_a_stenosis_lowers_the_ffr_of_its_own_artery_alone(case):
    intact, narrowed = (evaluate(imagecas(case, edit)) for edit in (None, "narrowed-rca"))
    before, after = intact.flow.prediction, narrowed.flow.prediction
    assert (before.positive, before.lesions, intact.breaks) == (False, (), ())
    (lesion,) = after.lesions
    assert distance_to([lesion], site(case, "narrowed-rca")) <= 6
    assert 0.55 <= lesion.diameter_stenosis <= 0.80
    falls = {artery: each.min_ffr - after.territories[artery].min_ffr for artery, each in before.territories.items()}
    assert falls.pop("RCA") >= 0.10
    assert max(map(abs, falls.values())) < 0.02


@both_cases
@pytest.mark.parametrize("model", ["calibrated", "physiological"])
def test_the_two_solvers_agree(case, model):
    ours, theirs = (
        evaluate(imagecas(case, "narrowed-rca"), reference(case), settings=Settings(flow_model=model, solver=solver))
        for solver in ("kirchhoff", "svzerod")
    )
    for one, other in ((ours.flow.prediction, theirs.flow.prediction), (ours.flow.reference, theirs.flow.reference)):
        assert one.total_flow_ml_s == pytest.approx(other.total_flow_ml_s, abs=1e-6)
        for artery, territory in one.territories.items():
            assert territory.min_ffr == pytest.approx(other.territories[artery].min_ffr, abs=1e-6)


@pytest.mark.parametrize("name", ["imagecas-2", "imagecasx-905", "hubmap-female"])
def test_seeded_cuts_are_located(name):
    mask, ostia = real_heart(name)
    traced = TracedMask(mask)
    for cut in islice(seeded_cuts(mask, ostia.values(), 1), 2):
        assert distance_to(evaluate(cut.mask, traced).breaks[:1], cut.site_ras_mm) <= 6
