"""What a mask's voxels cannot show stays with its file, and counts in every front."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from CoronaryTopologyLib import InputError, Mask, Settings, evaluate, read_mask, repair
from CoronaryTopologyLib.export.seg import write_seg
from CoronaryTopologyLib.export.source import read_source
from CoronaryTopologyLib.volumes.formats import FORMATS
from CoronaryTopologyLib.volumes.provenance import Provenance
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import phantom, point_on, run
from Testing.cuts import erase_ball
from Testing.export.test_dicom_out import AFFINE, LABELS, validator_errors
from Testing.training.cases import fork, save
from Testing.volumes.dicom_files import ct_slices, saved

RELEASE = Path(__file__).parents[1] / "stored" / "0.2.0"
PLACES = st.lists(st.tuples(*[st.integers(-2000, 2000).map(lambda at: at * 0.25)] * 3), max_size=40, unique=True)
GUESSED_RCA = {"case": "indeterminate", "LAD": "negative", "RCA": "indeterminate"}


def small(provenance):
    return replace(Mask.from_array(LABELS, AFFINE), provenance=provenance)


def decisions(flow):
    return {"case": flow.decision} | {artery: flow.territories[artery].decision for artery in ("LAD", "RCA")}


def succeeds(*arguments):
    done = run(*arguments)
    assert done.exit_code == 0, done.output


@given(places=PLACES, by_phantom_model=st.booleans(), ending=st.sampled_from(list(FORMATS)))
def test_it_is_read_as_it_was_written(places, by_phantom_model, ending, tmp_path_factory):
    path, provenance = tmp_path_factory.mktemp("m") / f"m{ending}", Provenance(tuple(places), by_phantom_model)
    write_mask(small(provenance), path)
    back = read_mask(path)
    assert (back.provenance, "unfit for patients" in str(back.notes)) == (provenance, by_phantom_model)


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_other_programs_read_a_file_with_very_many_guesses(ending, tmp_path):
    provenance = Provenance(tuple((-100.25 - at, 100.25, -1000.25) for at in range(1400)))
    write_mask(small(provenance), tmp_path / f"m{ending}")
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"m{ending}")).T, LABELS > 0)
    assert read_mask(tmp_path / f"m{ending}").provenance == provenance


def test_a_seg_stays_valid_and_keeps_it_through_an_archive_that_drops_value_types(tmp_path):
    provenance = Provenance(((19.2, 27.0, -99.0),), True)
    series = saved(tmp_path / "ct", ct_slices(LABELS.astype(int), AFFINE))
    write_seg(small(provenance), read_source(series), tmp_path / "a.dcm")
    assert validator_errors(tmp_path / "a.dcm") == []
    seg = pydicom.dcmread(tmp_path / "a.dcm")
    seg.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    seg.save_as(tmp_path / "b.dcm", implicit_vr=True, little_endian=True)
    assert read_mask(tmp_path / "a.dcm").provenance == read_mask(tmp_path / "b.dcm").provenance == provenance


@pytest.mark.parametrize(("new", "cause"), [(b'"format":7', "newer CoronaryTopology"), (b'"formax":1', "damaged")])
def test_one_that_cannot_be_read_is_refused(new, cause, tmp_path):
    write_mask(small(Provenance(((1.0, 2.0, 3.0),))), path := tmp_path / "m.nii")
    path.write_bytes(path.read_bytes().replace(b'"format":1', new))
    with pytest.raises(InputError, match=rf"m\.nii.*{cause}"):
        read_mask(path)


def test_the_records_of_format_1_still_count():
    mended = read_mask(RELEASE / "repair/mended.nii.gz")
    assert mended.provenance == Provenance(((-27.73, 29.15, 18.14),))
    assert "is a guess" in str(evaluate(mended).flow.prediction.territories)
    assert read_mask(RELEASE / "segmented/a.nii.gz").provenance == Provenance(by_phantom_model=True)


@pytest.fixture(scope="module")
def mended():
    return repair(erase_ball(phantom().mask, point_on(phantom(), "RCA", 0.33), 2.5)).mask


@pytest.fixture(scope="module")
def study(mended, tmp_path_factory):
    """The mended mask alone in a folder, as one case for each format; its references; and a series on its grid."""
    folder = tmp_path_factory.mktemp("study")
    series = saved(folder / "series", ct_slices(400 * phantom().mask.to_array().astype(int) - 100, mended.grid.affine))
    write_mask(mended, folder / "first.nii")
    for name in ("masks", "references"):
        (folder / name).mkdir()
    for name in ("1.nii.gz", "2.nrrd", "3.mha"):
        succeeds("repair", folder / "first.nii", "--out", folder / "repaired" / name)
        shutil.copy(folder / "repaired" / name, folder / "masks")
    succeeds("export", folder / "masks/1.nii.gz", "--cta", series, "--seg", folder / "segs/4.dcm")
    for case in "1234":
        write_mask(phantom().mask, folder / f"references/{case}.nii.gz")
    return folder


def test_the_same_voxels_are_negative_unless_they_are_a_guess(mended):
    assert decisions(evaluate(mended).flow.prediction) == GUESSED_RCA
    assert set(decisions(evaluate(replace(mended, provenance=Provenance())).flow.prediction).values()) == {"negative"}
    assert decisions(
        evaluate(phantom().mask, mended, settings=Settings(flow_model="physiological")).flow.reference
    ) == (GUESSED_RCA)
    assert "is a guess" in str(evaluate(mended, phantom().mask, settings=Settings(flow_model="calibrated")).warnings)


@pytest.mark.parametrize("name", ["masks/1.nii.gz", "masks/2.nrrd", "masks/3.mha", "segs/4.dcm"])
def test_a_copy_is_not_negative_in_evaluate_or_the_dicom_report(study, name, tmp_path):
    succeeds("evaluate", study / name, "--out", tmp_path, "--no-report")
    flow = json.loads((tmp_path / "result.json").read_text())["flow"]["prediction"]
    assert (flow["decision"], flow["territories"]["RCA"]["decision"]) == ("indeterminate", "indeterminate")
    succeeds("export", study / name, "--cta", study / "series", "--sr", tmp_path / "sr.dcm")
    assert "the width of the RCA is a guess" in " ".join(
        str(each.value) for each in highdicom.sr.srread(tmp_path / "sr.dcm").iterall() if each.keyword == "TextValue"
    )


def rows(folder):
    with (folder / "cases.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_copy_is_not_negative_in_compare(study, tmp_path):
    references = "--references", study / "references"
    succeeds("compare", f"A={study / 'masks'}", f"B={study / 'segs'}", *references, "--out", tmp_path / "both")
    scored = [row for row in rows(tmp_path / "both") if row["status"] == "ok"]
    assert [(row["decision"], row["decision_reference"]) for row in scored] == [("indeterminate", "negative")] * 4


def test_a_cohort_scores_again_when_a_record_is_put_back(mended, study, tmp_path):
    write_mask(replace(mended, provenance=Provenance()), tmp_path / "masks/1.nii.gz")
    for expected in ("negative", "indeterminate"):
        succeeds("cohort", tmp_path / "masks/1.nii.gz", "--references", study / "references", "--out", tmp_path / "out")
        assert rows(tmp_path / "out")[0]["decision"] == expected
        record = {"format": 1, "guessed_ras_mm": mended.provenance.guessed_ras_mm}
        (tmp_path / "masks/1.repair.json").write_text(json.dumps(record))


def test_a_mask_that_is_moved_from_its_guess_is_negative_nowhere_until_it_is_aligned(study, tmp_path):
    image = nibabel.load(study / "masks/1.nii.gz")
    affine = image.affine + np.eye(4, k=3) * 200
    nibabel.save(nibabel.Nifti1Image(image.dataobj, affine, image.header), tmp_path / "moved.nii")
    moved = read_mask(tmp_path / "moved.nii")
    assert set(decisions(evaluate(moved).flow.prediction).values()) == {"indeterminate"}
    by_index = Settings(align="index", flow_model="physiological")
    aligned = evaluate(moved, phantom().mask, settings=by_index)
    assert aligned.flow.prediction.territories["RCA"].decision == "indeterminate"


def test_the_phantom_model_marks_its_mask_and_its_probabilities(tmp_path):
    save(fork(0)[0], tmp_path / "cta.nii.gz")
    outputs = "--out", tmp_path / "out/m.mha", "--probability", tmp_path / "out/p.nii.gz"
    succeeds("segment", tmp_path / "cta.nii.gz", "--checkpoint", "phantom", *outputs)
    for name in ("m.mha", "p.nii.gz"):
        assert "unfit for patients" in str(evaluate(read_mask(shutil.copy(tmp_path / "out" / name, tmp_path))).warnings)


def test_a_surface_says_so_and_a_vtp_keeps_it(mended, study, tmp_path):
    succeeds("export", study / "masks/1.nii.gz", "--surface", tmp_path / "lumen.vtp")
    assert "is a guess" in (tmp_path / "lumen.json").read_text()
    assert read_mask(tmp_path / "lumen.vtp").provenance == mended.provenance


def test_an_stl_keeps_it_in_its_conditions_and_minds_no_other_json(mended, study, tmp_path):
    succeeds("export", study / "masks/1.nii.gz", "--surface", tmp_path / "lumen.stl")
    assert mended.provenance
    assert read_mask(tmp_path / "lumen.stl").provenance == mended.provenance
    (tmp_path / "lumen.json").write_text("[1]")
    assert not read_mask(tmp_path / "lumen.stl").provenance
