import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pydicom
import pytest
from typer.testing import CliRunner

from CoronaryTopologyLib import read_mask, read_result
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.running.finding import find_studies
from CoronaryTopologyLib.segmentation import windows
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import LoadedModel
from Testing.segmentation.server import serving
from Testing.training.cases import AFFINE, fork, save
from Testing.volumes.dicom_files import ct_slices, saved

SLICES = slice(-55, -5)  # the base of the heart


def run(study, out, *options):
    return CliRunner().invoke(app, ["run", str(study), "--out", str(out), *options], catch_exceptions=False)


@pytest.fixture(scope="module")
def heart():
    return make_phantom(2026, spacing_mm=(0.7, 0.7, 1.0))


@pytest.fixture(scope="module")
def zipped(heart, tmp_path_factory):
    """A scout, a calcium scan and two phases. In systole the heart lies 7 mm away."""
    folder, affine, cta = tmp_path_factory.mktemp("Roe_Jane"), heart.mask.grid.affine, heart.cta.values.astype(np.int16)
    cta = cta[:, :, SLICES]
    scans = {
        "scout": ct_slices(cta[:, :, :1], affine, 1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        "first": ct_slices(cta[:, :, ::3].clip(max=50), affine @ np.diag([1, 1, 3, 1]), 2, ScanOptions="TP75PC0750"),
        "systole": ct_slices(np.roll(cta, 10, 0), affine, 5, ScanOptions="TP40PC0400"),
        "diastole": ct_slices(cta, affine, 5, ScanOptions="TP70PC0700"),
    }
    for name, slices in scans.items():
        saved(folder / "study" / name, slices)
    return Path(shutil.make_archive(folder / "Roe_Jane", "zip", folder / "study"))


@pytest.fixture(scope="module")
def finished(zipped, tmp_path_factory):
    """With no option at all. The record that stands for CAS-Net's holds the phantom's checkpoint."""
    out = tmp_path_factory.mktemp("out")
    with (
        pytest.MonkeyPatch.context() as patch,
        serving(PHANTOM_CHECKPOINT.read_bytes(), tmp_path_factory.mktemp("cache"), patch),
    ):
        patch.setenv("CUDA_VISIBLE_DEVICES", "-1")
        outcome = run(zipped, out)
    assert outcome.exit_code == 0, outcome.output
    return out, outcome.output


def test_a_zipped_study_gives_a_report_from_its_diastolic_phase(finished, heart):
    out, said = finished
    assert all(each in said for each in ("Chose series 5 (70%) of 3 scans", "CC BY 4.0", "runs with --fast"))
    own, mended = (read_mask(out / name).voxels for name in ("network-mask.nii.gz", "mask.nii.gz"))
    assert read_mask(out / "mask.nii.gz").to_array()[heart.mask.to_array()[:, :, SLICES]].mean() > 0.7
    assert len(own - mended) == 0
    assert json.loads((out / "mask.repair.json").read_text())["added_voxels"] == len(mended - own)
    result, page = read_result(out / "result.json"), (out / "report.html").read_text()
    assert (result.inputs["cta"], result.inputs["prediction"]) == ("series 5 (70%)", "mask.nii.gz")
    assert all(each in page for each in ("is in diastole", "with --fast", "unfit for patients", "The CT is shown"))
    assert "Roe_Jane" not in page
    assert sum("unfit for patients" in each for each in result.warnings) == 1


def test_again_it_keeps_the_networks_mask_and_can_refine_it_and_add_dicom(finished, zipped, tmp_path, monkeypatch):
    monkeypatch.setattr(LoadedModel, "__call__", lambda *_, **__: pytest.fail("segmented again"))
    monkeypatch.setattr("CoronaryTopologyLib.report.case_page.case_page", lambda result: "")
    out = shutil.copytree(finished[0], tmp_path / "out")
    assert run(zipped, out, "--checkpoint", "phantom", "--fast", "--dicom", "--refine").exit_code == 0
    assert len(read_mask(out / "network-mask.nii.gz").voxels - read_mask(out / "mask.nii.gz").voxels) > 0
    assert len(read_mask(out / "seg.dcm").voxels) == len(read_mask(out / "mask.nii.gz").voxels)
    assert pydicom.dcmread(out / "sr.dcm").PatientID == "007"


def test_a_study_in_which_nothing_is_found_is_not_cleared(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "sliding_window_inference", lambda volume, *_, **__: volume - 9)
    values = np.full((30, 30, 20), -80, np.int16)
    values[2:28, 2:28] = 400
    study, out = saved(tmp_path / "other", ct_slices(values, np.diag([-1.0, -1, 1, 1]))), tmp_path / "out"
    shutil.copytree(finished[0], out)
    outcome = run(study, out, "--checkpoint", "phantom")
    assert (outcome.exit_code, "found no vessel" in outcome.output) == (0, True)
    assert read_result(out / "result.json").flow.prediction.decision != "negative"
    assert not len(read_mask(out / "mask.nii.gz").voxels)


@pytest.mark.parametrize(("study", "cause"), [("absent.zip", "does not exist"), (".", "lies in")])
def test_a_mistake_is_found_before_the_model_is_fetched(study, cause, tmp_path, monkeypatch):
    with serving(b"", tmp_path / "cache", monkeypatch) as record:
        outcome = run(tmp_path / study, tmp_path / "out")
    assert (outcome.exit_code, cause in outcome.output, record.asked) == (2, True, [])


def slices_of(seed, patient, number=3, **tags):
    """A fork, beside a pool of blood."""
    values = np.pad(fork(seed)[0], ((0, 28), (0, 0), (0, 0)), constant_values=-80)
    values[-22:] = 190
    return ct_slices(values, AFFINE, number, PatientID=patient, **tags)


def test_a_folder_of_studies_gives_a_registry_that_resumes(tmp_path, monkeypatch):
    def threshold(volume, *_, **__):
        segmented.append(volume)
        return volume - 0.55

    segmented, studies, out = [], tmp_path / "studies", tmp_path / "out"
    monkeypatch.setattr(windows, "sliding_window_inference", threshold)
    monkeypatch.setattr("CoronaryTopologyLib.report.case_page.case_page", lambda result, _: result.inputs["cta"])
    phases = [slices_of(seed, "a", NominalPercentageOfCardiacPhase=at) for seed, at in ((1, 40), (2, 75))]
    saved(studies / "a", phases[0] + phases[1])
    shutil.make_archive(studies / "=b", "zip", saved(tmp_path / "b", slices_of(3, "b")))
    (studies / "c.zip").write_text("cut off")
    (studies / "list.txt").write_text("mine")

    def rows(*options):
        outcome = run(studies, out, "--checkpoint", "phantom", *options)
        assert "list.txt" in outcome.output
        with (out / "cases.csv").open(encoding="utf-8-sig") as file:
            return outcome.exit_code, {row["case"].lstrip("'"): row["status"] for row in csv.DictReader(file)}

    assert (rows(), len(segmented)) == ((1, {"a": "ok", "=b": "ok", "c": "error"}), 2)
    assert (out / "results/a/report.html").read_text() == "series 3 (75%)"
    assert "is in diastole" in read_result(out / "results/a/result.json").warnings[0]
    assert str(tmp_path) not in (out / "cases.csv").read_text(encoding="utf-8")
    mask = (out / "masks/a.nii.gz").read_bytes()

    (studies / "c.zip").unlink()
    save(fork(4)[0], studies / "c.nii.gz")
    assert (rows(), len(segmented)) == ((0, {"a": "ok", "=b": "ok", "c": "ok"}), 3)
    (studies / "c.nii.gz").unlink()
    assert (rows("--dicom"), len(segmented)) == ((0, {"a": "ok", "=b": "ok"}), 3)
    assert pydicom.dcmread(out / "dicom/=b/seg.dcm").PatientID == "b"
    assert (out / "masks/a.nii.gz").read_bytes() == mask  # which a reader's verdict is tied to


@pytest.mark.parametrize(
    ("layout", "cases"),
    [
        ({".": "a"}, []),
        ({"DICOM/1/2": "a", "viewer/help.txt": None}, []),
        ({"series 1": "a", "series 2": "a", "mask.nii.gz": None}, []),
        ({"10": "a", "9/series": "b", "notes/help.txt": None}, ["9", "10"]),
        ({"1": "a", "2.zip": None}, ["1", "2"]),
        ({"1/img.nii.gz": None, "1/label.nii.gz": None}, ["1"]),
    ],
)
def test_one_study_is_told_from_a_folder_of_them(layout, cases, tmp_path):
    for name, patient in layout.items():
        if patient:
            saved(tmp_path / name, ct_slices(np.zeros((4, 4, 2)), AFFINE, PatientID=patient))
        else:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).touch()
    assert list(find_studies(tmp_path)[0]) == cases
