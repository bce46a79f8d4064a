import numpy as np
import pytest

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.volumes.reading import read_cta
from Testing.volumes.user_files import affine, arrays, ct, itk, nifti


@pytest.mark.parametrize(("write", "name"), [(nifti, "c.nii.gz"), (itk, "c.nrrd"), (itk, "c.mha")])
def test_a_cta_keeps_its_values_and_place(write, name, tmp_path):
    image = read_cta(write(tmp_path / name, ct()))
    assert np.array_equal(image.values, ct())
    assert image.grid.affine == pytest.approx(affine(), abs=1e-5)
    assert image.notes == ()


def test_a_mask_is_not_a_cta(tmp_path):
    with pytest.raises(InputError, match=r"m\.nii .* looks like a mask"):
        read_cta(nifti(tmp_path / "m.nii", arrays()[0]))


def test_a_scaled_cta_is_refused(tmp_path):
    with pytest.raises(InputError, match="already scaled"):
        read_cta(nifti(tmp_path / "c.nii", (ct().clip(-200, 600) + 200) / np.float32(800)))


def test_a_ct_without_contrast_brings_a_warning(tmp_path):
    (note,) = read_cta(nifti(tmp_path / "c.nii", np.where(ct() > 50, ct() // 8, ct()))).notes
    assert "Without contrast" in note


def test_blood_of_1600_hu_is_contrast(tmp_path):
    assert read_cta(nifti(tmp_path / "c.nii", np.where(ct() > 180, ct() + 1200, ct()))).notes == ()


def test_the_real_contrast_ct_brings_no_warning(data):
    assert read_cta(data / "ct" / "contrast-chest.nii.gz").notes == ()


@pytest.mark.parametrize("padding", [0, -2000])
def test_an_intercept_that_was_not_applied_is_named(padding, data, tmp_path):
    real = read_cta(data / "ct" / "contrast-chest.nii.gz")
    for values, matrix in ((real.values, real.grid.affine), (ct(), affine())):
        stored = (values + 1024).astype(np.int16)
        stored[:8] = padding
        with pytest.raises(InputError, match=r"offset.*1024"):
            read_cta(nifti(tmp_path / "c.nii", stored, matrix))
