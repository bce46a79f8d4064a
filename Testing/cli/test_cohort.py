import shutil
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate, read_mask, read_result
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cohorts import csv_rows, cut_rca, invoke_cohort, phantom, write_cohort
from Testing.shared_data import ROOT, imagecas, imagecas_expected, imagecas_path

CALIBRATED = Settings(flow_model="calibrated")


def emptied(mask):
    return replace(mask, voxels=mask.voxels - mask.voxels)


def test_real_pairs_get_the_right_status_and_the_numbers_of_evaluate(data, tmp_path):
    predictions, references, out = tmp_path / "p", tmp_path / "r", tmp_path / "out"
    write_mask(emptied(imagecas(2)), predictions / "empty.nii.gz")
    shutil.copy(imagecas_path(1, "rough"), predictions / "1.nii.gz")
    (predictions / "truncated.nii.gz").write_bytes(imagecas_path(2, "eroded").read_bytes()[:50_000])
    references.mkdir()
    for case, source in {"1": 1, "empty": 2, "truncated": 2, "absent": 2}.items():
        shutil.copy(imagecas_path(source), references / f"{case}.label.nii.gz")

    result = invoke_cohort(predictions, "--references", references, "--out", out)

    assert result.exit_code == 1
    assert "2 ok, 1 error, 1 missing" in result.output
    assert "Empty predictions: 1" in result.output
    rows = {row["case"]: row for row in csv_rows(out / "cases.csv")}
    statuses = {case: row["status"] for case, row in rows.items()}
    assert statuses == {"1": "ok", "absent": "missing", "empty": "ok", "truncated": "error"}
    assert "truncated.nii.gz is truncated" in rows["truncated"]["message"]
    assert rows["truncated"]["dice"] == rows["absent"]["agreement"] == ""
    keys = ("dice", "bcs", "hd95_mm", "ffr_prediction", "agreement")
    assert [rows["empty"][key] for key in keys] == ["0.0", "0.0", "", "", "false"]
    alone = evaluate(imagecas(1, "rough"), imagecas(1), settings=CALIBRATED)
    expected = asdict(alone.metrics) | {
        "ffr_reference": alone.flow.reference.min_ffr,
        "ffr_prediction": alone.flow.prediction.min_ffr,
        "ffr_prediction_lad": alone.flow.prediction.territories["LAD"].min_ffr,
    }
    assert {key: float(rows["1"][key]) if rows["1"][key] else None for key in expected} == expected
    assert float(rows["1"]["dice"]) == pytest.approx(
        imagecas_expected(1)["edits"]["rough"]["metrics"]["dice"], abs=1e-6
    )
    kept = read_result(out / "results/1/result.json")
    default = evaluate(imagecas(1, "rough"), imagecas(1))
    assert (kept.breaks, kept.flow, kept.centrelines) == (default.breaks, default.flow, None)


def test_odd_names_stay_text_in_the_table_and_the_summary(tmp_path, open_page):
    names = ["007", "=1+1", "<b>", "é 心"]
    predictions, references = write_cohort(tmp_path / "my 研究", names)
    (predictions / "<i>.nii").write_text("no image")
    assert invoke_cohort(predictions, "--references", references, "--out", tmp_path).exit_code == 1
    assert [row["case"] for row in csv_rows(tmp_path / "cases.csv")] == ["007", "<b>", "<i>", "'=1+1", "é 心"]
    page = open_page(tmp_path / "summary.html")
    assert sorted(page.locator("#cases a").all_inner_texts()) == sorted([*names, "<i>"])
    assert page.locator("#cases").inner_text().count("RCA gap") == 4
    assert "Case <i> has no reference" in page.locator("#problems").inner_text()
    assert page.locator("#counts").inner_text() == "4 ok, 1 error, 0 missing"
    assert page.locator("b, i").count() == 0
    links = page.eval_on_selector_all("#cases a", "links => links.map(link => [link.textContent, link.href])")
    for case, link in links:
        assert open_page(Path(url2pathname(urlparse(link).path))).locator("h1").inner_text() == f"Case {case}"


def test_a_reset_origin_fails_until_align_index_is_given(tmp_path):
    predictions, references = write_cohort(tmp_path, "a")
    affine = phantom(0).mask.stored.affine.copy()
    affine[:3, 3] = 0
    write_mask(replace(phantom(0).mask, stored=Grid(phantom(0).mask.stored.shape, affine)), predictions / "a.nii.gz")
    arguments = predictions, "--references", references, "--out", tmp_path
    assert invoke_cohort(*arguments).exit_code == 1
    assert "--align index" in csv_rows(tmp_path / "cases.csv")[0]["message"]
    assert invoke_cohort(*arguments, "--align", "index").exit_code == 0
    assert csv_rows(tmp_path / "cases.csv")[0]["dice"] == "1.0"


def test_labels_are_picked_on_either_side(tmp_path):
    heart = phantom(0)
    write_mask(heart.mask, tmp_path / "masks/a.nrrd", heart.artery_labels)
    arguments = tmp_path / "masks", "--references", tmp_path / "masks", "--out", tmp_path
    invoke_cohort(*arguments, "--label", 4, "--reference-label", 4, "--reference-label", 3)
    (row,) = csv_rows(tmp_path / "cases.csv")
    lcx, rca = np.bincount(heart.artery_labels)[3:]
    assert (float(row["precision"]), float(row["sensitivity"])) == pytest.approx((1, rca / (lcx + rca)))


@pytest.mark.parametrize("chosen", [None, "calibrated", "physiological"])
def test_the_columns_keep_the_papers_model_and_a_result_is_what_evaluate_gives(chosen, tmp_path):
    write_cohort(tmp_path, "a")
    options = ["--flow-model", chosen] if chosen else []
    said = invoke_cohort(tmp_path / "predictions", "--references", tmp_path / "references", "--out", tmp_path, *options)
    (row,), flow = csv_rows(tmp_path / "cases.csv"), read_result(tmp_path / "results/a/result.json").flow
    assert (row["flow_model"], flow.model) == (chosen or "calibrated", chosen or "physiological")
    assert (float(row["ffr_reference"]) == flow.paper.reference) is (chosen != "physiological")
    assert ("calibrated model" in said.output) is (chosen != "physiological")
    assert row["decision"] == "indeterminate"


def test_a_list_with_myocardia_compares_ffr_by_region(tmp_path):
    write_cohort(tmp_path, "a")
    write_mask(phantom(0).myocardium, tmp_path / "hearts/a.nii.gz")
    (tmp_path / "list.csv").write_text("Prediction;Reference\npredictions/a.nii.gz;references/a.nii.gz\n")
    assert invoke_cohort(tmp_path / "list.csv", "--myocardium", tmp_path / "hearts", "--out", tmp_path).exit_code == 0
    (row,) = csv_rows(tmp_path / "cases.csv")
    myocardium = read_mask(tmp_path / "hearts/a.nii.gz")
    lad = evaluate(cut_rca(0), phantom(0).mask, myocardium=myocardium, settings=CALIBRATED).flow.regions["LAD"]
    assert float(row["region_lad_ffr_prediction"]) == pytest.approx(lad.ffr_prediction, abs=1e-3)
    assert float(row["region_rca_unperfused_share"]) > 0.5 > float(row["region_lad_unperfused_share"])
    rca_mm = np.linalg.norm(np.diff(phantom(0).vessels[3].points_ras_mm, axis=0), axis=1).sum()
    assert float(row["unperfused_rca_mm"]) > 0.6 * rca_mm  # it is cut a third of the way down
    assert float(row["unperfused_lad_mm"]) == 0
    assert "FFR by myocardial region" in (tmp_path / "summary.html").read_text(encoding="utf-8")


def test_mistakes_are_refused_before_any_work(tmp_path, monkeypatch):
    predictions, references = write_cohort(tmp_path, "a")
    (tmp_path / "cases.csv").write_text("prediction\npredictions/a.nii.gz\n")
    result = invoke_cohort(tmp_path / "cases.csv", "--references", references, "--out", tmp_path)
    assert (result.exit_code, "would overwrite" in result.output) == (2, True)
    (tmp_path / "cases.csv").unlink()
    monkeypatch.setitem(sys.modules, "distributed", None)
    for arguments, cause in [
        ((predictions, "--series", "5"), "--cta"),
        ((predictions, "--references", references, "--scheduler", "unused", "--jobs", 2), "not both"),
        ((predictions, "--references", references, "--scheduler", "unused"), "[cluster]"),
    ]:
        result = invoke_cohort(*arguments, "--out", tmp_path)
        assert (result.exit_code, cause in result.output) == (2, True)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "command",
    [
        "CoronaryTopologyLib.cli.main cohort",
        "CoronaryTopologyLib.cli.main compare",
        "training.stats",
        "training.perturb",
    ],
    ids=str,
)
def test_help_loads_no_science(command):
    module, *arguments = command.split()
    script = f"import sys; sys.modules['numpy'] = None; from {module} import app; app()"
    done = subprocess.run([sys.executable, "-c", script, *arguments, "--help"], capture_output=True, check=True)
    assert b"folder" in done.stdout


def test_a_cohort_of_the_first_release_is_scored_again_and_has_no_blank_column(tmp_path):
    predictions, references = write_cohort(tmp_path, "a")
    (tmp_path / "results/a").mkdir(parents=True)
    shutil.copy(ROOT / "Testing/stored/result-format-1.json", tmp_path / "results/a/result.json")
    (tmp_path / "results/a/resume.json").write_text('{"seal": "0", "sweep": {}}')
    assert invoke_cohort(predictions, "--references", references, "--out", tmp_path).exit_code == 0
    (row,) = csv_rows(tmp_path / "cases.csv")
    blank = {column for column, cell in row.items() if not cell and not ("ffr" in column and "rca" in column)}
    assert blank <= {"backbone", "loss", "seed", "message", "ct_agreement"}  # the RCA is cut off, and has no FFR
    assert (row["betti0_error"], row["breaks_rca"], row["decision"]) == ("1", "1", "indeterminate")
