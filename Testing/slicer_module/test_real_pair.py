"""ImageCAS 1 with its right coronary cut, loaded by Slicer's own readers."""

import json
from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import assert_same
from Testing.shared_data import imagecas, imagecas_expected, imagecas_path
from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.batch import read_cases, run_batch

NUMBERS = ("metrics", "junctions", "breaks", "flow")

OF_THE_PATIENTS_AXES = ("position_ras_mm", "ostia_ras_mm", "ends_ras_mm", "unsure_names", "dominance_unsure")
"""Branches are named by the way they run, so turning a heart changes how sure their names are."""


@pytest.fixture
def pair(data):
    return {
        "prediction": scene.load_segmentation(imagecas_path(1, "cut-rca"), "cut-rca"),
        "reference": scene.load_label_map(imagecas_path(1), "reference"),
    }


def test_the_gap_comes_first_a_click_goes_there_and_filling_it_removes_it(user, pair):
    user.evaluate(**pair)
    assert user.lists_first("Gap", "RCA")
    site = imagecas_expected(1)["edits"]["cut-rca"]["site_ras_mm"]
    assert np.linalg.norm(scene.view_centres() - site, axis=1).min() > 6
    user.click_finding(0)
    assert len(scene.view_centres()) == 4
    assert np.linalg.norm(scene.view_centres() - site, axis=1).max() < 6

    user.module_widget.exit()  # to Segment Editor, and back
    scene.paint(pair["prediction"], *pair["prediction"].GetSegmentation().GetSegmentIDs(), pair["reference"])
    user.pause()
    user.module_widget.enter()
    assert user.out_of_date
    user.evaluate()
    assert not [text for text in user.findings if "gap" in text.lower()]
    assert scene.named("Coronary breaks") is None


def test_panel_batch_and_command_line_agree_also_when_moved_and_reopened(user, pair, command_line, tmp_path):
    from CoronaryTopologyUI.scene.case import SceneCase

    files = imagecas_path(1, "cut-rca"), imagecas_path(1)
    _, expected = command_line(files[0], "--reference", files[1], "--no-report")
    edit = imagecas_expected(1)["edits"]["cut-rca"]

    def check(result):
        for key in NUMBERS:
            assert_same(result[key], expected[key])
        assert {key: result["metrics"][key] for key in edit["metrics"]} == pytest.approx(edit["metrics"], abs=1e-6)

    assert run_batch(files[0], "--references", files[1], "--out", tmp_path) == 0
    (row,) = read_cases(tmp_path).values()
    check(json.loads((tmp_path / "results" / row["case"] / "result.json").read_text()))

    user.evaluate(**pair)
    check(json.loads(SceneCase.now().stored.json))
    matrix = scene.rigid(20, (25, -40, 15))
    scene.put_under(matrix, *pair.values())
    user.evaluate()
    check(json.loads(SceneCase.now().stored.json))

    user.save_and_reopen(tmp_path / "case.mrb")
    assert not user.out_of_date
    check(json.loads(SceneCase.now().stored.json))
    user.evaluate()
    check(json.loads(SceneCase.now().stored.json))
    user.click_finding(0)
    assert np.linalg.norm(scene.view_centres() - (matrix @ [*edit["site_ras_mm"], 1])[:3], axis=1).max() < 6


def test_batch_and_command_line_give_the_same_numbers_for_moved_files(data, command_line, tmp_path):
    _, expected = command_line(imagecas_path(1, "cut-rca"), "--reference", imagecas_path(1), "--no-report")
    files = tmp_path / "1.nii.gz", tmp_path / "1.label.nii.gz"
    matrix = scene.rigid(20, (25, -40, 15))
    for mask, path in zip((imagecas(1, "cut-rca"), imagecas(1)), files, strict=True):
        write_mask(replace(mask, stored=Grid(mask.grid.shape, matrix @ mask.grid.affine)), path)

    assert run_batch(files[0], "--references", files[1], "--out", tmp_path / "batch") == 0
    from_batch = json.loads((tmp_path / "batch" / "results" / "1" / "result.json").read_text())
    for result in (from_batch, command_line(files[0], "--reference", files[1], "--no-report")[1]):
        for key in NUMBERS:
            assert_same(result[key], expected[key], ignore=OF_THE_PATIENTS_AXES)
        ends, before = (np.array(each["breaks"][0]["ends_ras_mm"]) for each in (result, expected))
        assert np.allclose(ends, before @ matrix[:3, :3].T + matrix[:3, 3], atol=0.02)
