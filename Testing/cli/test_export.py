import json

import highdicom
import numpy as np
import pytest

from CoronaryTopologyLib import errors, evaluate, read_mask
from CoronaryTopologyLib.volumes.alignment import aligned
from Testing.cases import assert_same, damaged, findings_of, phantom, run
from Testing.volumes.dicom_files import ct_slices, saved
from Testing.volumes.user_files import affine, artery_labels, ct, nifti


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    as_scanned = affine() * [1, -1, 1, 1]
    as_scanned[:3, 3] += affine()[:3, 1] * (ct().shape[1] - 1)
    saved(folder / "series", ct_slices(ct()[:, ::-1], as_scanned))
    nifti(folder / "mask.nii.gz", artery_labels())  # its note names the file
    return folder


def test_one_command_writes_all_three_and_the_seg_scores_as_the_mask_does(files, tmp_path):
    outputs = ["--seg", tmp_path / "seg.dcm", "--sr", tmp_path / "sr.dcm", "--surface", tmp_path / "lumen.vtp"]
    outcome = run("export", files / "mask.nii.gz", "--cta", files / "series", *outputs)
    assert outcome.exit_code == 0, outcome.output
    assert "The surface stops at each" in outcome.output
    assert json.loads((tmp_path / "lumen.json").read_text())["version"] == 1
    (gap,) = (
        group
        for group in highdicom.sr.srread(tmp_path / "sr.dcm").content.get_planar_roi_measurement_groups()
        if group.tracking_identifier == "Break 1"
    )
    assert [each.value.meaning for each in gap.get_qualitative_evaluations()] == ["Open"]
    assert str(files).encode() not in (tmp_path / "sr.dcm").read_bytes()
    from_seg = evaluate(read_mask(tmp_path / "seg.dcm"), phantom().mask)
    assert_same(findings_of(from_seg), findings_of(evaluate(damaged(), phantom().mask)))


def test_named_branches_become_coded_segments(files, tmp_path):
    outcome = run(
        "export", files / "mask.nii.gz", "--cta", files / "series", "--seg", tmp_path / "seg.dcm", "--branches"
    )
    assert outcome.exit_code == 0, outcome.output
    segments = highdicom.seg.segread(tmp_path / "seg.dcm").SegmentSequence
    coded = {each.SegmentLabel: each.segmented_property_type.value for each in segments}
    assert {"LM": "3227004", "LAD": "59438005", "D1": "91750005", "RCA": "13647002"}.items() <= coded.items()
    assert np.array_equal(aligned(read_mask(tmp_path / "seg.dcm"), damaged()).voxels.keys, damaged().voxels.keys)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "nothing to write"),
        (["--seg", "seg.dcm"], "DICOM series with --cta"),
        (["--sr", "sr.dcm", "--cta", "mask.nii.gz"], "DICOM series is needed"),
        (["--surface", "lumen.obj"], ".stl, .vtp"),
        (["--surface", "mask.nii.gz"], "overwrite"),
        (["--seg", "a.dcm", "--sr", "a.dcm", "--cta", "series"], "overwrite"),
        (["--seg", "series/IM0_0", "--cta", "series"], "overwrite"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(options, cause, files, monkeypatch):
    monkeypatch.chdir(files)
    outcome = run("export", "mask.nii.gz", *options)
    assert (outcome.exit_code, cause in outcome.output) == (2, True), outcome.output
    assert sorted(file.name for file in files.iterdir()) == ["mask.nii.gz", "series"]


def test_the_missing_extra_is_named(files, tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    assert "[dicom]" in run("export", files / "mask.nii.gz", "--cta", files / "series", "--seg", tmp_path / "s").output
