"""TotalSegmentator's layout: a folder for each case, with a file for each structure."""

import csv
import zipfile

import pytest

from CoronaryTopologyLib.cohort.files import case_name, find_images, find_masks, find_myocardia
from Testing.cases import run
from Testing.cohort.test_pairing import named, touch


@pytest.mark.parametrize("below", ["", "segmentations/"])
def test_each_role_takes_its_structure(below, tmp_path):
    others = ("heart_myocardium", "heart_ventricle_left", "rib_left_1")
    for case, structures in {"Ann": ("coronary_arteries", *others), "s2": others}.items():
        touch(tmp_path, f"{case}/ct.nii.gz", *(f"{case}/{below}{each}.nii.gz" for each in structures))
    arteries = f"Ann/{below}coronary_arteries.nii.gz"
    assert named(find_masks(tmp_path), tmp_path) == named(find_masks(tmp_path / "Ann"), tmp_path) == {"Ann": arteries}
    assert named(find_myocardia(tmp_path), tmp_path) == {
        case: f"{case}/{below}heart_myocardium.nii.gz" for case in ("Ann", "s2")
    }
    assert named(find_images(tmp_path), tmp_path) == {case: f"{case}/ct.nii.gz" for case in ("Ann", "s2")}
    assert case_name(tmp_path / arteries) == "Ann"


def test_the_folders_that_were_once_ambiguous(data, tmp_path):
    with zipfile.ZipFile(data / "faults/files/totalseg.zip") as archive:
        archive.extractall(tmp_path)
    root = tmp_path / "totalseg"
    methods = (f"{name}={root / name}" for name in ("one", "many", "nested"))
    done = run("compare", *methods, "--references", root / "labels", "--out", root / "o")
    assert done.exit_code == 0, done.output
    with (root / "o/cases.csv").open(encoding="utf-8-sig") as file:
        scores = [(row["case"], row["status"], row["dice"]) for row in csv.DictReader(file)]
    assert scores == scores[:2] * 3
    assert [each[:2] for each in scores[:2]] == [("s0001", "ok"), ("s0002", "ok")]
