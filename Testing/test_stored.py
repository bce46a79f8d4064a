"""All that a release stored opens whole. Scenes are tested with the Slicer module, and resuming with the outputs."""

import json
import re
import shutil
from dataclasses import asdict

import nibabel
import numpy as np
import pytest

from CoronaryTopologyLib import evaluate, read_mask, read_result, write_result
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import LoadedModel
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.cases import run
from Testing.cohorts import csv_rows
from Testing.evaluation.test_stored_result import assert_holds
from Testing.shared_data import ROOT
from Testing.training.test_stats import run_stats
from training.nnunet.schedule import FineTuneSchedule
from training.statistics.cases import read_cases

STORED = ROOT / "Testing" / "stored"
SECOND = STORED / "0.2.0"


def each_stored(*patterns):
    files = sorted(file for pattern in patterns for file in STORED.glob(pattern))
    assert files
    return pytest.mark.parametrize("file", files, ids=lambda file: file.relative_to(STORED).as_posix())


def document(file):
    """Less the inputs' folders, which a result no longer gives."""
    return json.loads(re.sub(r"masks/([\w-]+/)?", "", file.read_text(encoding="utf-8")))


def key_paths(value, path=""):
    if isinstance(value, dict):
        return {path}.union(*(key_paths(item, f"{path}/{key}") for key, item in value.items()))
    return {path}.union(*(key_paths(item, path) for item in value)) if isinstance(value, list) else {path}


@each_stored("*/**/result.json")
def test_a_result_keeps_every_value(file, tmp_path):
    write_result(read_result(file), tmp_path, report=False)
    assert_holds(document(tmp_path / "result.json"), document(file))


def test_a_result_with_a_cta_and_a_doubt_is_reported_with_them(tmp_path):
    write_result(read_result(SECOND / "result-with-cta" / "result.json"), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "33 mm of vessel lies in unperfused pieces" in page
    assert "runs through the gap" in page


@each_stored("*/result-*/*.nii.gz", "*/repair*/*.nii.gz", "*/segmented/*.nii.gz")
def test_a_label_file_keeps_every_voxel(file):
    assert np.array_equal(read_label_map(file).to_stored_array(), nibabel.load(file).dataobj)


def test_a_repairs_guess_still_counts():
    flow = evaluate(read_mask(SECOND / "repair" / "mended.nii.gz")).flow.prediction
    assert flow.territories["LAD"].decision == "indeterminate"
    assert "guess" in flow.territories["LAD"].decision_reason


@each_stored("cases-*.csv", "*/cohort/cases.csv")
def test_a_cohorts_table_keeps_every_score(file):
    rows, read = [row for row in csv_rows(file) if row["status"] == "ok"], read_cases(file).rows
    for column in ("dice", "bcs", "hd95_mm", "perfused_fraction", "ffr_reference"):
        assert sorted(read[column].dropna()) == sorted(float(row[column]) for row in rows if row[column])


@each_stored("**/*.safetensors")
def test_a_checkpoint_loads(file):
    assert re.match("small, (baseline|soft-bcs), seed 0", LoadedModel(file).info.description)


def test_a_segmentations_record_still_spares_the_work(tmp_path):
    out = shutil.copytree(SECOND / "segmented", tmp_path / "out")
    outcome = run("segment", SECOND / "ctas", "--checkpoint", PHANTOM_CHECKPOINT, "--out", out)
    assert "0 segmented, 1 already done" in outcome.output
    assert (out / "a.nii.gz").read_bytes() == (SECOND / "segmented" / "a.nii.gz").read_bytes()


def test_a_fine_tunes_record_still_names_its_schedule():
    record = document(SECOND / "nnunet" / "fine_tune.json")
    assert record == {"format": 1, "start": record["start"], **asdict(FineTuneSchedule(epochs=1, steps=3))}


@pytest.mark.parametrize("name", ["comparison/comparison.json", "stats/stats.json", "surface/lumen.json"])
def test_what_only_users_programs_read_keeps_its_keys_within_a_version(name, tmp_path, monkeypatch):
    monkeypatch.chdir(SECOND / "masks")
    if name.startswith("comparison"):
        run("compare", "Cut=cut-rca", "Whole=references", "--references", "references", "--out", tmp_path)
    elif name.startswith("stats"):
        run_stats(STORED / "cases-format-1.csv", tmp_path)
    else:
        run("export", "references/a.nii.gz", "--surface", tmp_path / "lumen.vtp")
    old, new = document(SECOND / name), document(tmp_path / (SECOND / name).name)
    assert (new["format"], new.get("version")) == (old["format"], old.get("version"))
    assert key_paths(old) - key_paths(new) == set()
