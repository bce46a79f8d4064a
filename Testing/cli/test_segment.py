import nibabel
import numpy as np
import pytest
import SimpleITK
from typer.testing import CliRunner

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.segmentation import windows
from Testing.shared_data import ROOT
from Testing.training.cases import AFFINE, fork, save
from Testing.volumes.dicom_files import ct_slices, saved


def segment(cta, out, *options, checkpoint="phantom"):
    return CliRunner().invoke(app, ["segment", str(cta), "--checkpoint", str(checkpoint), "--out", str(out), *options])


def test_a_real_ct_keeps_its_geometry_and_gives_one_mask_in_any_axis_order(data, tmp_path):
    whole, source = nibabel.load(data / "ct" / "contrast-chest.nii.gz"), tmp_path / "middle.nii"
    halves = (48 / np.array(whole.header.get_zooms())).astype(int)  # one window
    ct = whole.slicer[
        tuple(slice(max(0, n // 2 - half), n // 2 + half) for n, half in zip(whole.shape, halves, strict=True))
    ]
    nibabel.save(ct, source)
    ct = nibabel.load(source)
    order = np.array([[2, -1], [0, 1], [1, -1]])
    nibabel.save(ct.as_reoriented(order), tmp_path / "turned.nii")
    result = segment(source, tmp_path / "a.nii.gz")
    assert result.exit_code == 0, result.output
    assert "unfit for patients" in result.output
    assert segment(tmp_path / "turned.nii", tmp_path / "b.nii.gz").exit_code == 0

    first, second = nibabel.load(tmp_path / "a.nii.gz"), nibabel.load(tmp_path / "b.nii.gz")
    assert first.shape == ct.shape
    assert np.array_equal(first.affine, ct.affine)
    assert np.array_equal(second.affine, nibabel.load(tmp_path / "turned.nii").affine)
    assert 100 < np.count_nonzero(first.dataobj) < np.prod(ct.shape) / 20
    assert np.array_equal(first.as_reoriented(order).dataobj, second.dataobj)


@pytest.fixture
def threshold(monkeypatch):
    """In place of the network: vessel is whatever is over 200 HU."""
    monkeypatch.setattr(windows, "sliding_window_inference", lambda volume, *_, **__: volume - 0.5)


def test_one_series_of_a_dicom_folder_is_picked(tmp_path, threshold):
    values, label = fork(0)
    folder = tmp_path / "dicom"
    saved(folder, ct_slices(values, AFFINE, 4) + ct_slices(values[:, :, :10], AFFINE, 5))
    refusal = segment(folder, tmp_path / "mask.nrrd")
    assert refusal.exit_code == 2
    assert "--series" in refusal.output
    assert "give a mask's file as --out" in segment(folder, tmp_path / "masks").output
    assert segment(folder, tmp_path / "mask.nrrd", "--series", "4").exit_code == 0
    assert SimpleITK.ReadImage(tmp_path / "mask.nrrd").GetSize() == label.shape
    assert np.mean(read_mask(tmp_path / "mask.nrrd").to_array() == label) > 0.99


@pytest.fixture
def scans(tmp_path, threshold):
    """Two files and a DICOM series."""
    save(fork(0)[0], tmp_path / "scans" / "1.img.nii.gz")
    save(fork(0)[1], tmp_path / "scans" / "1.label.nii.gz")
    save(fork(1)[0], tmp_path / "scans" / "心 2.img.nii")
    saved(tmp_path / "scans" / "3", ct_slices(fork(2)[0], AFFINE))
    return tmp_path / "scans"


def test_a_folder_goes_to_a_folder_and_only_what_has_changed_is_done_again(scans, tmp_path):
    out, maps = tmp_path / "masks", tmp_path / "maps"
    first = segment(scans, out, "--probability", str(maps))
    assert first.exit_code == 0, first.output
    assert all(part in first.output for part in ("3 segmented, 0 already", "1.label.nii.gz", "1 of 3, 1:", " s left"))
    assert first.output.count("Warning: The checkpoint") == 1
    for seed, case in enumerate(("1", "心 2", "3")):
        mask, probable = read_mask(out / f"{case}.nii.gz"), read_mask(maps / f"{case}.nii.gz")
        assert np.mean(mask.to_array() == fork(seed)[1]) > 0.99
        assert np.array_equal(probable.probability.values > 0.5, mask.to_array())

    again = segment(scans, out, "--probability", str(maps)).output
    assert "0 segmented, 3 already done" in again
    assert "unfit for patients" in again
    save(fork(5)[0], scans / "1.img.nii.gz")
    (out / "3.nii.gz").write_bytes(b"cut short")
    assert "2 segmented, 1 already done" in segment(scans, out).output
    assert np.mean(read_mask(out / "1.nii.gz").to_array() == fork(5)[1]) > 0.99
    other = ROOT / "Testing" / "stored" / "checkpoint-format-1.safetensors"
    assert "3 segmented" in segment(scans, out, checkpoint=other).output


def test_a_bad_case_costs_only_itself_and_an_edited_mask_is_never_replaced(scans, tmp_path):
    out = tmp_path / "masks"
    (scans / "4.img.nii").write_bytes(b"not a scan")
    result = segment(scans, out)
    assert result.exit_code == 1
    assert all(part in result.output for part in ("4 failed.", "3 segmented, 0 already done, 1 failed"))

    (scans / "4.img.nii").unlink()
    edited = save(fork(7)[1], out / "1.nii.gz").read_bytes()
    assert "has been edited since it was segmented, and is kept" in segment(scans, out).output
    save(fork(5)[0], scans / "1.img.nii.gz")
    assert "so it is not replaced" in segment(scans, out).output
    assert (out / "1.nii.gz").read_bytes() == edited
    assert "would be taken for CTAs" in segment(scans, scans / "masks").output


@pytest.mark.parametrize(
    ("cta", "checkpoint", "out", "cause"),
    [
        ("mask.nii", "phantom", "out.nii", "looks like a mask"),
        ("absent.nii", "phantom", "out.nii", "does not exist"),
        ("mask.nii", "mask.nii", "out.nii", "not a CoronaryTopology checkpoint"),
        ("mask.nii", "phantom", "out.png", "not an image format"),
        ("mask.nii", "phantom", "mask.nii", "would overwrite"),
        ("mask.nii", "phantom", "mask.nii/out.nii", "Cannot write"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(tmp_path, monkeypatch, cta, checkpoint, out, cause):
    monkeypatch.chdir(tmp_path)
    nibabel.save(nibabel.Nifti1Image(np.ones((9, 9, 9), np.uint8), np.eye(4)), "mask.nii")
    result = segment(cta, out, checkpoint=checkpoint)
    assert result.exit_code == 2
    assert cause in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["mask.nii"]
