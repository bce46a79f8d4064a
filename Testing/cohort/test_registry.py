"""A cohort with no references, from its masks and CTAs to its tables."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, evaluate, read_cta, read_mask
from CoronaryTopologyLib.cohort.pairing import pair_cases, with_ctas
from CoronaryTopologyLib.cohort.worklist import read_worklist
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.cohorts import csv_rows, cut_rca, invoke_cohort, narrowed_lad, phantom


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """Two true masks, one that paints over a stenosis, and one with a cut RCA and no CTA."""
    folder = tmp_path_factory.mktemp("registry") / "Roe"
    healthy, diseased = narrowed_lad(0), narrowed_lad(0.72)
    masks = {"right": diseased.mask, "painted": healthy.mask, "healthy": healthy.mask, "unscanned": cut_rca(0)}
    for case, mask in masks.items():
        write_mask(mask, folder / f"masks/{case}.nii.gz")
    for case, heart in {"right": diseased, "painted": diseased, "healthy": healthy}.items():
        write_image(heart.cta, folder / f"ctas/{case}_0000.nii")
    done = invoke_cohort(folder / "masks", "--cta", folder / "ctas", "--no-report", "--out", folder / "out")
    assert done.exit_code == 0, done.output
    return folder, done.output


def by_case(path):
    return {row["case"]: row for row in csv_rows(path)}


def test_each_case_has_the_numbers_of_evaluate(registry):
    folder, said = registry
    rows = by_case(folder / "out/cases.csv")
    alone = evaluate(read_mask(folder / "masks/painted.nii.gz"), cta=read_cta(folder / "ctas/painted_0000.nii"))
    own, columns = alone.flow.prediction, ("min_ffr", "min_ffr_low", "min_ffr_high", "ct_min_ffr", "ct_agreement")
    expected = [own.min_ffr, *own.min_ffr_range, alone.flow.ct.min_ffr, alone.metrics.ct_agreement]
    assert [float(rows["painted"][column]) for column in columns] == expected
    assert {case: (row["decision"], row["cause"], row["ct_checked"]) for case, row in rows.items()} == {
        "healthy": ("negative", "", "true"),
        "right": ("positive", "", "true"),
        "painted": ("indeterminate", "ct_differs", "true"),
        "unscanned": ("indeterminate", "gap", "false"),
    }
    assert not {"dice", "ffr_reference"} & set(rows["right"])
    assert "There is no CTA for case unscanned" in said
    assert "Of 4 cases, 1 is positive, 1 negative and 2 indeterminate." in said


def test_the_faulty_masks_rank_first(registry):
    ranks = {case: int(row["review_rank"]) for case, row in by_case(registry[0] / "out/cases.csv").items()}
    assert ({ranks["painted"], ranks["unscanned"]}, {ranks["right"], ranks["healthy"]}) == ({1, 2}, {3, 4})
    assert [each.pair.case for each in read_worklist(registry[0] / "out").entries] == sorted(ranks, key=ranks.get)


def test_a_doubt_is_its_own_vessels_alone(registry):
    rows = [row for row in csv_rows(registry[0] / "out/vessels.csv") if row["case"] == "unscanned"]
    found = {row["artery"]: (row["decision"], row["doubt_codes"], row["breaks"]) for row in rows}
    assert found == dict.fromkeys(("LM", "LAD", "LCx"), ("negative", "", "0")) | {"RCA": ("indeterminate", "gap", "1")}
    assert all(float(row["min_ffr_low"]) < float(row["min_ffr"]) < float(row["min_ffr_high"]) for row in rows[:3])


def test_a_lesion_has_one_row_whichever_shows_it(registry):
    painted, right = csv_rows(registry[0] / "out/lesions.csv")
    assert [(row["case"], row["artery"], row["seen_in"], row["mismatch"]) for row in (painted, right)] == [
        ("painted", "LAD", "ct", "hidden_stenosis"),
        ("right", "LAD", "both", ""),
    ]
    for row in (painted, right):
        assert float(row["ct_diameter_stenosis"]) == pytest.approx(0.72, abs=0.1)
        place = [float(row[f"{axis}_mm"]) for axis in "ras"]
        assert np.linalg.norm(np.subtract(place, narrowed_lad(0.72).stenoses_ras_mm[0])) < 3


def test_only_a_case_whose_cta_has_changed_is_redone(registry, tmp_path):
    folder = shutil.copytree(registry[0], tmp_path / "moved")
    (folder / "ctas/healthy_0000.nii").write_bytes(b"cut short")
    done = invoke_cohort(folder / "masks", "--cta", folder / "ctas", "--no-report", "--out", folder / "out")
    assert (done.exit_code, "3 ok, 1 error, 0 missing. 3 kept" in done.output) == (1, True)
    failed = by_case(folder / "out/cases.csv")["healthy"]
    assert (failed["message"].startswith("healthy_0000.nii (the CTA) is"), failed["review_rank"]) == (True, "")
    assert "healthy" not in by_case(folder / "out/vessels.csv")


def test_the_worklist_finds_each_input_by_its_bytes_and_names_no_folder(registry, tmp_path):
    assert b"masks" not in (registry[0] / "out/worklist.json").read_bytes()
    folder = shutil.copytree(registry[0], tmp_path / "elsewhere")
    inputs = next(each.inputs for each in read_worklist(folder / "out").entries if each.pair.case == "right")
    assert inputs["prediction"].find(folder / "out") == folder / "masks/right.nii.gz"
    moved = (folder / "ctas").rename(tmp_path / "renamed")
    assert inputs["cta"].find(folder / "out") is None
    assert inputs["cta"].find(folder / "out", [folder, moved]) == moved / "right_0000.nii"
    shutil.copy(moved / "healthy_0000.nii", moved / "right_0000.nii")
    assert inputs["cta"].find(folder / "out", [moved]) is None


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 2}, "newer"), ({"cases": [{}]}, "damaged"), (None, "has no")]
)
def test_a_worklist_that_cannot_be_read_is_refused(registry, tmp_path, change, cause):
    if change:
        stored = json.loads((registry[0] / "out/worklist.json").read_text())
        (tmp_path / "worklist.json").write_text(json.dumps(stored | change))
    with pytest.raises(InputError, match=cause):
        read_worklist(tmp_path)


def test_a_cta_may_be_a_volume_a_dicom_folder_or_a_zip(tmp_path):
    names = ("masks/1.nii", "masks/2.nii", "masks/3.nii", "ctas/1/img.nii.gz", "ctas/2/series/IM1", "ctas/3.zip")
    for path in (tmp_path / name for name in (*names, "others/4.nii")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    pairing = pair_cases(tmp_path / "masks", None)
    found = with_ctas(pairing, tmp_path / "ctas", "5:70%").pairs
    assert [pair.cta.relative_to(tmp_path / "ctas").as_posix() for pair in found] == ["1/img.nii.gz", "2", "3.zip"]
    assert {pair.series for pair in found} == {"5:70%"}
    with pytest.raises(InputError, match="No mask has a CTA"):
        with_ctas(pairing, tmp_path / "others")
    (tmp_path / "list.csv").write_text("prediction,CTA,series\nmasks/1.nii,ctas/2,7\n")
    (listed,) = with_ctas(pair_cases(tmp_path / "list.csv", None), None).pairs
    assert (listed.cta, listed.series) == (tmp_path / "ctas/2", "7")


def test_with_references_workers_check_the_mask_against_its_cta_too(registry, tmp_path):
    folder = registry[0]
    (tmp_path / "list.csv").write_text(
        f"case,prediction,reference\npainted,{folder}/masks/painted.nii.gz,{folder}/masks/right.nii.gz\n"
    )
    assert invoke_cohort(tmp_path / "list.csv", "--cta", folder / "ctas", "--jobs", 2, "--out", tmp_path).exit_code == 0
    (row,) = csv_rows(tmp_path / "cases.csv")
    assert (row["decision"], row["cause"], row["decision_reference"]) == ("indeterminate", "ct_differs", "positive")
    assert (float(row["dice"]) > 0.9, float(row["ct_min_ffr"]) <= 0.8) == (True, True)


def test_an_empty_mask_is_undecided_and_first(tmp_path):
    mask = phantom(0).mask
    write_mask(mask, tmp_path / "masks/a.nii.gz")
    write_mask(replace(mask, voxels=mask.voxels - mask.voxels), tmp_path / "masks/b.nii.gz")
    assert invoke_cohort(tmp_path / "masks", "--no-report", "--out", tmp_path).exit_code == 0
    assert [(row["decision"], row["review_rank"]) for row in csv_rows(tmp_path / "cases.csv")] == [
        ("negative", "2"),
        ("indeterminate", "1"),
    ]
