"""A folder's name is in errors on the terminal, and in no file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from CoronaryTopologyLib import Mask, evaluate, read_cta
from CoronaryTopologyLib.input_names import InputName, located, without_folders
from Testing.cases import run
from Testing.cohorts import csv_rows
from Testing.outputs.kills import visible
from Testing.training.cases import AFFINE, fork, save
from Testing.volumes.dicom_files import ct_slices, saved


def test_a_name_keeps_its_path_on_the_way_to_a_worker(tmp_path):
    name = pickle.loads(pickle.dumps(InputName.of(tmp_path / "a.nii")))
    assert (json.dumps(name), located(name), located("the mask")) == ('"a.nii"', str(tmp_path / "a.nii"), "the mask")


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("/d/Roe, J (1)/a.nii is cut, as is /d/b.nii.", "/d/Roe, J (1)/a.nii", "a.nii is cut, as is b.nii."),
        ("L/a.nii draws 3 mL/s.", "L/a.nii", "a.nii draws 3 mL/s."),
        ("a.nii is 1/2 empty.", "a.nii", "a.nii is 1/2 empty."),
    ],
)
def test_folders_go_and_all_else_stays(text, path, expected):
    assert without_folders(text, [Path(path), None]) == expected


def test_a_dicom_folder_is_called_by_its_series(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slices = ct_slices(fork(0)[0], AFFINE, 7)
    saved(tmp_path / "Roe", slices + slices[:1])
    image = read_cta("Roe")
    assert (image.name, image.notes[0]) == ("series 7", "Left out of series 7: 1 × duplicate slice.")


def test_a_failed_case_has_its_path_on_the_terminal_and_its_name_in_the_table(tmp_path):
    folder, far = tmp_path / "Roe", AFFINE.copy()
    far[:3, 3] = 500
    for case in ("good", "far", "cut"):
        save(fork(0)[1][:-1], folder / f"masks/{case}.nii", far if case == "far" else AFFINE)
        save(fork(0)[1], folder / f"references/{case}.nii")
    save(fork(0)[1], folder / "masks/alone.nii")
    (folder / "masks/cut.nii").write_bytes(b"cut short")
    (folder / "walls").mkdir()
    (folder / "groups.csv").write_text("case,smoker\ngood,y\nfar,y\nTotal,\n")
    options = "--references", folder / "references", "--myocardium", folder / "walls", "--out", folder / "out"
    for command in (["cohort", folder / "masks"], ["compare", f"m={folder}/masks", "--groups", folder / "groups.csv"]):
        said = run(*command, *options).output
        assert f"{folder}/masks/far.nii and {folder}/references/far.nii do not overlap" in said
        assert f"{folder}/masks/cut.nii" in said
        messages = {row["case"]: row["message"] for row in csv_rows(folder / "out/cases.csv")}
        assert messages["far"].startswith("far.nii and far.nii (the reference) do not overlap")
        assert messages["cut"].startswith("cut.nii is ")
        assert [name for name, content in visible(folder / "out").items() if b"Roe" in content] == []


def test_a_row_says_which_of_its_files_failed_and_names_no_folder(tmp_path):
    save(fork(0)[1], tmp_path / "Roe/1.nii")
    (tmp_path / "1.nii").write_bytes(b"cut short")
    (tmp_path / "pairs.csv").write_text("case,prediction,reference\na,Roe/1.nii,1.nii\nb,Roe,Roe/1.nii\n")
    run("cohort", tmp_path / "pairs.csv", "--out", tmp_path / "out")
    damaged, folder = (row["message"] for row in csv_rows(tmp_path / "out/cases.csv"))
    assert damaged.startswith("1.nii (the reference) is ")
    assert folder.startswith("The prediction is a folder.")


def test_warnings_tell_a_reference_from_a_prediction_of_the_same_name():
    labels, coarser = fork(0)[1].astype(int), AFFINE @ np.diag([1.05, 1, 1, 1])
    labels[: len(labels) // 2] *= 2
    prediction, reference = (Mask.from_array(labels, each, name="1.nii") for each in (coarser, AFFINE))
    warnings = " ".join(evaluate(prediction, reference).warnings)
    assert "is resampled (nearest neighbour) to that of 1.nii (the reference)." in warnings
    assert (warnings.count("1.nii has several labels"), warnings.count("In the reference: 1.nii has several")) == (2, 1)
