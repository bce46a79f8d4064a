from dataclasses import replace

import pytest
from typer.testing import CliRunner

from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cohorts import csv_rows, phantom, write_cohort
from training.perturb import app


def perturb(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def test_each_edit_moves_the_metric_that_should_see_it(tmp_path):
    _, references = write_cohort(tmp_path, "ab")
    assert perturb(references, "--repeats", 2, "--out", tmp_path / "out").exit_code == 0
    moved = {row["edit"]: row for row in csv_rows(tmp_path / "out/perturbation.csv")}
    assert float(moved["sever"]["bcs"]) > 0.1
    assert float(moved["cut"]["bcs"]) == 0
    assert float(moved["cut"]["perfused_fraction"]) > 2 * float(moved["cut"]["dice"]) > 0
    cuts = [row for row in csv_rows(tmp_path / "out/trials.csv") if row["edit"] == "cut"]
    assert (len(cuts), moved["cut"]["cases"]) == (4, "2")
    assert float(moved["cut"]["dice"]) == pytest.approx(-sum(float(row["dice"]) for row in cuts) / 4)
    voxels, erased = len(phantom(0).mask.voxels), int(cuts[0]["erased_voxels"])
    assert float(cuts[0]["dice"]) == pytest.approx(2 * (voxels - erased) / (2 * voxels - erased) - 1)
    assert (tmp_path / "out/perturbation.png").read_bytes().startswith(b"\x89PNG")


def test_cases_left_out_are_named_and_do_not_change_the_others(tmp_path):
    predictions, references = write_cohort(tmp_path, "abcd")
    mask = phantom(0).mask
    write_mask(replace(mask, voxels=mask.voxels[phantom(0).artery_labels == 1]), predictions / "a.nii.gz")
    (predictions / "b.nii.gz").write_text("no image")
    (predictions / "c.nii.gz").unlink()
    result = perturb(predictions, "--references", references, "--out", tmp_path / "all")
    assert (result.exit_code, "Case a is left out. Its Dice is under 0.5" in result.output) == (1, True)
    rows = csv_rows(tmp_path / "all/trials.csv")
    assert [row["status"] for row in rows] == ["skipped", "error", "missing", "ok", "ok", "ok", "ok"]
    perturb(predictions / "d.nii.gz", "--references", references, "--out", tmp_path / "one")
    assert csv_rows(tmp_path / "one/trials.csv") == rows[3:]
