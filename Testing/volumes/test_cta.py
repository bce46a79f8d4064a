import locale

import numpy as np
import pytest
import SimpleITK as sitk

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.volumes.reading import read_cta
from Testing.volumes.user_files import affine, arrays, ct, itk, nifti


@pytest.fixture(autouse=True)
def _kept_locale():
    """GDCM's writer leaves the process in the C locale."""
    before = locale.setlocale(locale.LC_ALL)
    yield
    locale.setlocale(locale.LC_ALL, before)


def write_series(folder, array, number, skip=()):
    """Axial slices of an LAS array, with rows running backward as a scanner's do, and names in no useful order."""
    writer = sitk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    for plane in set(range(array.shape[2])) - set(skip):
        image = sitk.GetImageFromArray(array[:, ::-1, plane].T.copy())
        image.SetSpacing((0.7, 0.7))
        right, anterior, superior, _ = affine() @ [0, array.shape[1] - 1, plane, 1]
        tags = {
            "0008|0060": "CT",
            "0008|103e": f"phase {number}",
            "0020|000e": f"1.2.826.0.1.3680043.2.1125.{number}",
            "0020|0011": str(number),
            "0020|0032": f"{-right:.4f}\\{-anterior:.4f}\\{superior:.4f}",
            "0020|0037": "1\\0\\0\\0\\1\\0",
        }
        for tag, value in tags.items():
            image.SetMetaData(tag, value)
        writer.SetFileName(str(folder / f"{number}-{plane * 37 % 101}-{plane}.dcm"))
        writer.Execute(image)


@pytest.mark.parametrize(("write", "name"), [(nifti, "c.nii.gz"), (itk, "c.nrrd"), (itk, "c.mha")])
def test_a_cta_keeps_its_values_and_place(write, name, tmp_path):
    image = read_cta(write(tmp_path / name, ct()))
    assert np.array_equal(image.values, ct())
    assert image.grid.affine == pytest.approx(affine(), abs=1e-5)
    assert image.notes == ()


def test_a_dicom_folder_is_read_and_several_series_are_listed(tmp_path):
    slab = ct()[:, :, 50:70]
    write_series(tmp_path, slab, 4)
    image = read_cta(tmp_path)
    assert np.array_equal(image.values, slab)
    assert image.grid.affine == pytest.approx(affine(), abs=1e-3)
    write_series(tmp_path, slab[:, :, :12], 7)
    with pytest.raises(InputError, match=r"(?s)--series.*4 phase 4 \(20 slices.*7 phase 7 \(12 slices"):
        read_cta(tmp_path)
    assert read_cta(tmp_path, series="7").grid.shape[2] == 12


def test_a_dicom_series_with_a_missing_slice_is_refused(tmp_path):
    write_series(tmp_path, ct()[:, :, 50:70], 1, skip=[9])
    with pytest.raises(InputError, match="missing slices"):
        read_cta(tmp_path)


def test_a_folder_without_dicom_is_refused(tmp_path):
    with pytest.raises(InputError, match="no DICOM images"):
        read_cta(tmp_path)


def test_a_mask_is_not_a_cta(tmp_path):
    with pytest.raises(InputError, match=r"m\.nii .* looks like a mask"):
        read_cta(nifti(tmp_path / "m.nii", arrays()[0]))


def test_a_scaled_cta_is_refused(tmp_path):
    with pytest.raises(InputError, match="already scaled"):
        read_cta(nifti(tmp_path / "c.nii", (ct().clip(-200, 600) + 200) / np.float32(800)))


def test_a_ct_without_contrast_brings_a_warning(tmp_path):
    (note,) = read_cta(nifti(tmp_path / "c.nii", np.where(ct() > 50, ct() // 8, ct()))).notes
    assert "Without contrast" in note


def test_the_real_contrast_ct_brings_no_warning(data):
    assert read_cta(data / "ct" / "contrast-chest.nii.gz").notes == ()
