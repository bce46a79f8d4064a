"""Windows is stood in for by a SimpleITK that opens only ASCII paths."""

import tempfile

import numpy as np
import pytest
import SimpleITK as sitk

from CoronaryTopologyLib import InputError, Mask, read_mask
from CoronaryTopologyLib.volumes import ascii_paths
from CoronaryTopologyLib.volumes.reading import open_volume
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.volumes.dicom_files import ct_slices, saved

ARRAY = np.random.default_rng(0).integers(0, 2, (5, 6, 7))
AFFINE = np.diag([-0.4, -0.5, 0.6, 1])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The user's own, with the temporary folder inside it."""

    def only_ascii(function):
        def checked(first, path, **options):
            if not path.isascii():
                raise RuntimeError("The file does not exist")
            return function(first, path, **options)

        return checked

    for each in ("Zoë 冠/Temp", "Windows/Temp"):
        (tmp_path / each).mkdir(parents=True)
    monkeypatch.setattr(ascii_paths, "ONLY_ASCII", True)
    monkeypatch.setattr(sitk.ImageFileReader, "SetFileName", only_ascii(sitk.ImageFileReader.SetFileName))
    monkeypatch.setattr(sitk, "WriteImage", only_ascii(sitk.WriteImage))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "Zoë 冠/Temp"))
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    yield tmp_path / "Zoë 冠"
    assert not list(tmp_path.glob("*/Temp/*"))


@pytest.mark.parametrize("ending", [".nrrd", ".seg.nrrd", ".nhdr", ".mha", ".mhd"])
def test_a_mask_is_written_and_read(folder, ending):
    path = folder / f"é 1{ending}"
    write_mask(Mask.from_array(ARRAY, AFFINE), path)
    assert np.array_equal(open_volume(path).dense(), ARRAY)
    assert len(read_mask(path).voxels) == ARRAY.sum()
    assert not list(folder.glob("volume*"))


def test_a_series_is_read(folder):
    assert np.array_equal(open_volume(saved(folder / "ct", ct_slices(ARRAY, AFFINE))).dense(), ARRAY)


def test_with_nowhere_to_copy_to_the_cause_is_named(folder, monkeypatch):
    write_mask(Mask.from_array(ARRAY, AFFINE), folder / "m.mha")
    monkeypatch.setenv("SYSTEMROOT", str(folder.parent / "missing"))
    with pytest.raises(InputError, match="is not ASCII"):
        read_mask(folder / "m.mha")
