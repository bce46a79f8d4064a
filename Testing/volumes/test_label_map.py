import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from CoronaryTopologyLib import Mask
from CoronaryTopologyLib.volumes.label_map import LabelMap
from CoronaryTopologyLib.volumes.reading import read_label_map
from CoronaryTopologyLib.volumes.writing import write_label_map
from Testing.volumes import user_files as files

PERMUTED = np.array([[0, 0, 0.5, 10], [-0.4, 0, 0, 20], [0, 0.3, 0, 30], [0, 0, 0, 1]])
ARRAY = np.random.default_rng(0).choice([0, 0, 2, 9, 300], (5, 6, 7)).astype(np.int16)


@pytest.mark.parametrize("name", ["m.nii.gz", "m.nrrd", "m.seg.nrrd", "m.mha"])
def test_labels_and_grid_survive_reading_and_writing(name, tmp_path):
    write_label_map(read_label_map(files.nifti(tmp_path / "in.nii", ARRAY, PERMUTED)), tmp_path / name)
    image = sitk.ReadImage(str(tmp_path / name))
    assert np.array_equal(sitk.GetArrayFromImage(image).T, ARRAY)
    assert image.TransformIndexToPhysicalPoint((1, 2, 3)) == pytest.approx((-11.5, -19.6, 30.6))
    assert np.array_equal(read_label_map(tmp_path / name, labels=[9]).to_stored_array(), ARRAY * (ARRAY == 9))


def test_segments_in_layers_are_numbered_and_keep_their_names(tmp_path):
    lower, upper = files.halves().values()
    found = read_label_map(files.seg_nrrd(tmp_path / "in.seg.nrrd", {"lower": lower, "upper é": upper}))
    assert np.array_equal(found.to_stored_array(), np.where(upper, 2, lower))
    write_label_map(found, tmp_path / "out.seg.nrrd")
    again = read_label_map(tmp_path / "out.seg.nrrd", segment="upper é")
    assert (again.names, again.mask.notes) == ({2: "upper é"}, ())
    assert np.array_equal(again.to_stored_array(), 2 * upper)


def test_new_voxels_take_the_nearest_label_in_mm(tmp_path):
    array = np.zeros((4, 4, 2), np.uint8)
    array[2, 0, 0], array[0, 3, 0] = 5, 7  # 2 mm and 0.9 mm from the corner
    affine = np.diag([1, 0.3, 1, 1])
    grown = array > 0
    grown[0, 0, 0] = True
    write_label_map(LabelMap.from_array(array, affine).spread_to(Mask.from_array(grown, affine)), tmp_path / "m.nii")
    array[0, 0, 0] = 7
    assert np.array_equal(nibabel.load(tmp_path / "m.nii").dataobj, array)


def test_only_keeps_the_chosen_labels():
    kept = LabelMap.from_array(ARRAY, PERMUTED).only([2, 300])
    assert kept.present == [2, 300]
    assert np.array_equal(kept.to_stored_array(), ARRAY * (ARRAY != 9))
