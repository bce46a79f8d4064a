import numpy as np
import pytest
import SimpleITK as sitk

from CoronaryTopologyLib import InputError, Mask
from CoronaryTopologyLib.outputs import staged_folder
from CoronaryTopologyLib.volumes.writing import write_mask

PERMUTED = np.array([[0, 0, 0.5, 10], [-0.4, 0, 0, 20], [0, 0.3, 0, 30], [0, 0, 0, 1]])
ARRAY = (np.random.default_rng(0).random((5, 6, 7)) < 0.3).astype(np.uint8)


@pytest.mark.parametrize("name", ["m.nii", "m.nii.gz", "m.nrrd", "m.mha", "m.mhd", "M.NII.GZ", "M.NRRD", "M.MHA"])
def test_a_mask_is_written_on_the_grid_and_in_the_order_it_came(name, tmp_path):
    write_mask(Mask.from_array(ARRAY, PERMUTED), tmp_path / name)
    assert name in [file.name for file in tmp_path.iterdir()]
    image = sitk.ReadImage(str((tmp_path / name).rename(tmp_path / name.lower())))
    assert np.array_equal(sitk.GetArrayFromImage(image).T, ARRAY)
    assert image.TransformIndexToPhysicalPoint((1, 2, 3)) == pytest.approx((-11.5, -19.6, 30.6))


def test_a_failure_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "a").write_text("old")

    def write_and_fail():
        with staged_folder(tmp_path) as scratch:
            (scratch / "a").write_text("new")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        write_and_fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]
