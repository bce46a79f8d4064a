"""A case from the scene to DICOM and to a surface."""

import json
from types import SimpleNamespace

import numpy as np
import pydicom
import pytest
import slicer

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.outputs import FileSet, writing
from CoronaryTopologyLib.volumes.alignment import aligned
from Testing.slicer_module.harness import scene
from Testing.volumes.dicom_files import ct_slices, saved


@pytest.fixture(scope="module")
def series(heart, tmp_path_factory):
    cta = heart.phantom.cta
    return saved(tmp_path_factory.mktemp("dicom") / "series", ct_slices(cta.values.round(), cta.grid.affine))


def test_the_seg_holds_the_predictions_voxels_and_a_moved_cta_is_refused(user, heart, series, tmp_path):
    cta, prediction = scene.load_volume(heart.cta, "CTA"), scene.load_segmentation(heart.cut, "cut")
    user.pause()
    user.evaluate()
    user.press_and_pick(user.results.exports.dicom, series, tmp_path)
    assert user.status.startswith("Wrote coronaries-seg.dcm, findings-sr.dcm")
    written = aligned(read_mask(tmp_path / "coronaries-seg.dcm"), heart.masks["cut"])
    assert np.array_equal(written.voxels.keys, heart.masks["cut"].voxels.keys)
    study = pydicom.dcmread(next(series.iterdir())).StudyInstanceUID
    assert pydicom.dcmread(tmp_path / "findings-sr.dcm").StudyInstanceUID == study

    scene.put_under(scene.rigid(2, (1, 0, 0)), cta, prediction)
    assert cta.HardenTransform()
    assert prediction.HardenTransform()
    user.evaluate()
    user.press_and_pick(user.results.exports.dicom, series, tmp_path / "moved")
    assert "the SEG would be misplaced" in user.status
    assert not (tmp_path / "moved").exists()


def test_a_cta_from_dicom_brings_its_series_and_a_calibrated_result_no_report(user, heart, series, tmp_path):
    cta = scene.load_volume(heart.cta, "CTA")
    cta.GetStorageNode().SetFileName(str(next(series.iterdir())))
    user.choose(user.panel.advanced.choices["flow_model"].box, "calibrated")
    user.evaluate(**{role: scene.load_label_map(heart.cut, role) for role in ("prediction", "reference")})
    with writing(FileSet(tmp_path / "coronaries-seg.dcm")) as (scratch,):
        for name in ("coronaries-seg.dcm", "findings-sr.dcm"):
            (scratch / name).write_text("of an earlier export")
    user.press_and_pick(user.results.exports.dicom, tmp_path)
    assert [each.name for each in tmp_path.glob("[!.]*")] == ["coronaries-seg.dcm"]
    assert "needs the physiological flow model" in user.status


def referenced_uids(seg):
    (series,) = pydicom.dcmread(seg).ReferencedSeriesSequence
    return {each.ReferencedSOPInstanceUID for each in series.ReferencedInstanceSequence}


def test_the_phase_is_told_by_the_dicom_modules_files_or_else_by_the_voxels(user, heart, tmp_path, monkeypatch):
    image = heart.phantom.cta
    systole, diastole = (
        ct_slices(image.values.round() + shift, image.grid.affine, NominalPercentageOfCardiacPhase=percent)
        for shift, percent in ((9, 40), (0, 75))
    )
    folder, uids = saved(tmp_path / "both", systole + diastole), [one.SOPInstanceUID for one in diastole]
    user.evaluate(prediction=scene.load_segmentation(heart.cut, "cut"))
    user.press_and_pick(user.results.exports.dicom, folder, tmp_path / "no-cta")
    assert "several series or phases. Load the one" in user.status

    cta = scene.load_volume(heart.cta, "CTA")
    user.pause()
    user.evaluate()
    user.press_and_pick(user.results.exports.dicom, folder, tmp_path / "asked")
    assert referenced_uids(tmp_path / "asked" / "coronaries-seg.dcm") == set(uids)

    files = {pydicom.dcmread(file).SOPInstanceUID: str(file) for file in folder.iterdir()}
    monkeypatch.setattr(slicer, "dicomDatabase", SimpleNamespace(fileForInstance=files.get), raising=False)
    cta.SetAndObserveStorageNodeID(None)
    cta.SetAttribute("DICOM.instanceUIDs", " ".join(uids))
    user.press_and_pick(user.results.exports.dicom, tmp_path / "known")
    assert referenced_uids(tmp_path / "known" / "coronaries-seg.dcm") == set(uids)


def test_the_surface_comes_with_its_conditions(user, heart, tmp_path):
    user.evaluate(prediction=scene.load_label_map(heart.reference, "tree"))
    user.press_and_pick(user.results.exports.surface, tmp_path / "lumen.stl")
    assert (tmp_path / "lumen.stl").read_text().startswith("solid")
    assert json.loads((tmp_path / "lumen.json").read_text())["surface"] == "lumen.stl"
