import nibabel
import numpy as np
import pytest
import SimpleITK
from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.volumes.test_cta import write_series


def segment(cta, out, *options, checkpoint="phantom"):
    return CliRunner().invoke(app, ["segment", str(cta), "--checkpoint", str(checkpoint), "--out", str(out), *options])


def test_a_real_ct_keeps_its_geometry_and_gives_one_mask_in_any_axis_order(data, tmp_path):
    source = data / "ct" / "contrast-chest.nii.gz"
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


def test_one_series_of_a_dicom_folder_is_picked(tmp_path):
    values = make_phantom(2026, spacing_mm=0.7).cta.values.astype(np.int16)
    (folder := tmp_path / "dicom").mkdir()
    write_series(folder, values[:, :, 90:120], 4)
    write_series(folder, values[:, :, :10], 5)
    refusal = segment(folder, tmp_path / "mask.nrrd")
    assert refusal.exit_code == 2
    assert "--series" in refusal.output
    assert segment(folder, tmp_path / "mask.nrrd", "--series", "4").exit_code == 0
    mask = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(tmp_path / "mask.nrrd"))
    assert mask.shape == (30, *values.shape[1::-1])
    assert mask.sum() > 300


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
