"""However a mask comes into the scene, it gives the clean file's result or a message that names the cause."""

import json

import nibabel
import numpy as np
import pytest
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.evaluation.result_json import to_json
from Testing.cases import assert_same
from Testing.slicer_module.harness import scene


@pytest.fixture(scope="module")
def clean(heart):
    return json.loads(to_json(evaluate(read_mask(heart.cut), read_mask(heart.reference))))


@pytest.fixture
def reference(user, heart):
    user.choose_masks(reference=(node := scene.load_label_map(heart.reference, "reference")))
    return node


@pytest.fixture
def saved(heart, tmp_path):
    """Saves the cut tree again, with another array or affine."""
    image = nibabel.load(heart.cut)

    def save(array=lambda array: array, affine=lambda affine: affine, name="病例 é.nii.gz"):
        nibabel.save(
            nibabel.Nifti1Image(array(np.asarray(image.dataobj)), affine(image.affine.copy())), tmp_path / name
        )
        return tmp_path / name

    return save


def result():
    from CoronaryTopologyUI.scene.case import SceneCase

    return json.loads(SceneCase.now().stored.json)


def check_same(clean, keys=("metrics", "breaks", "flow")):
    for key in keys:
        assert_same(result()[key], clean[key])


def refusal(user, **nodes):
    user.choose_masks(**nodes)
    user.press(user.panel.evaluating.evaluate)
    assert not user.sees(user.results.widget)
    return user.status


def test_overlapping_segments_of_one_cropped_file(user, heart, clean, tmp_path):
    both = scene.load_segmentation(heart.reference, "both")
    both.GetSegmentation().GetNthSegment(0).SetName("truth")
    scene.paint(both, "network", scene.load_label_map(heart.cut, "cut"))
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(tmp_path / "both.seg.nrrd"))
    storage.SetCropToMinimumExtent(True)
    assert storage.WriteData(both)
    slicer.mrmlScene.Clear()
    both = scene.load_segmentation(tmp_path / "both.seg.nrrd", "both")
    assert both.GetSegmentation().GetNumberOfLayers() == 2
    user.choose_masks(prediction=both, reference=both)
    user.choose(user.panel.inputs.rows["prediction"].part.box, "network")
    user.choose(user.panel.inputs.rows["reference"].part.box, "truth")
    user.evaluate()
    check_same(clean)
    assert result()["warnings"] == clean["warnings"]


@pytest.mark.parametrize("load", [scene.load_label_map, scene.load_segmentation])
def test_several_labels_are_merged_with_a_note_or_one_is_picked(user, reference, clean, saved, load):
    def with_a_blob(array):
        array = array.copy()
        array[:4, :4, :4] = 2
        return array

    user.evaluate(prediction=load(saved(with_a_blob), "labels"))
    assert result()["metrics"]["betti0"] == clean["metrics"]["betti0"] + 1
    assert "several labels" in user.results.warnings.text
    assert user.results.summary.see_warnings.button.text.endswith(("warning", "warnings"))
    assert user.results.summary.see_warnings.button.enabled
    part = user.panel.inputs.rows["prediction"].part.box
    user.choose(part, user.options(part)[1])
    user.evaluate()
    check_same(clean)


def test_another_axis_order_in_float64_as_0_and_255(user, reference, clean, saved):
    path = saved(lambda array: array.transpose(2, 0, 1) * 255.0, lambda affine: affine[:, [2, 0, 1, 3]])
    user.evaluate(prediction=scene.load_volume(path, "turned"))
    check_same(clean)


def test_a_probability_map_is_thresholded_with_a_note(user, reference, clean, saved):
    user.press_and_pick(
        user.panel.inputs.rows["prediction"].open, saved(lambda array: (0.1 + 0.7 * array).astype("f4"))
    )
    user.evaluate()
    check_same(clean, ("breaks", "flow"))
    assert result()["metrics"]["auc"] == pytest.approx(clean["metrics"]["auc"])
    assert "probability map" in user.results.warnings.text


def test_inputs_under_different_transforms(user, heart, reference, clean, saved):
    """The prediction was saved somewhere else, and is registered back; then both are turned by more than 45°."""
    moved, shared = scene.rigid(20, (40, 0, -30)), scene.rigid(70, (5, 5, 5))
    prediction = scene.load_segmentation(heart.cut, "prediction")
    scene.put_under(moved, prediction)
    assert prediction.HardenTransform()
    back = scene.put_under(np.linalg.inv(moved), prediction)
    user.evaluate(prediction=prediction)
    check_same(clean)
    scene.put_under(shared, back, reference)
    assert not user.out_of_date
    gap = (shared @ [*clean["breaks"][0]["position_ras_mm"], 1])[:3]
    assert np.allclose(scene.world_points(scene.named("Coronary breaks")), gap)
    user.evaluate()
    check_same(clean)
    prediction.SetAndObserveTransformNodeID(None)
    assert user.out_of_date


def acquisition_transform(volume, off_mm):
    """As the DICOM module makes it: a vector at each corner of each slice. Every other slice is off."""
    grid, slices = vtk.vtkImageData(), volume.GetImageData().GetDimensions()[2]
    grid.SetDimensions(2, 2, slices)
    grid.SetOrigin(*volume.GetOrigin())
    grid.AllocateScalars(vtk.VTK_DOUBLE, 3)
    warp, node = slicer.vtkOrientedGridTransform(), slicer.mrmlScene.AddNewNodeByClass("vtkMRMLGridTransformNode")
    warp.SetDisplacementGridData(grid)
    node.SetAndObserveTransformToParent(warp)
    vtk_to_numpy(grid.GetPointData().GetScalars())[:] = np.outer(np.arange(4 * slices) // 4 % 2, [0, 0, off_mm])
    volume.SetAndObserveTransformNodeID(node.GetID())


def test_a_cta_whose_slice_positions_were_rounded_is_not_warped(user, heart):
    cta, prediction = scene.load_volume(heart.cta, "CTA"), scene.load_label_map(heart.cut, "prediction")
    user.pause()
    user.choose_masks(prediction=prediction)  # the CTA is shown by now: Slicer logs an error if it fits to a warp
    acquisition_transform(cta, 0.5)
    assert "Harden it" in refusal(user, prediction=prediction)
    acquisition_transform(cta, 0.05)
    user.evaluate()
    assert result()["breaks"][0]["ct"] == "open"


def test_a_warp_is_refused_unless_both_inputs_share_it(user, heart, reference, clean):
    warp, corners = vtk.vtkThinPlateSplineTransform(), vtk.vtkPoints()
    for corner in np.vstack([np.eye(3), -np.ones(3)]) * 100:
        corners.InsertNextPoint(corner)
    warp.SetSourceLandmarks(corners)
    warp.SetTargetLandmarks(corners)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode")
    transform.SetAndObserveTransformToParent(warp)
    prediction = scene.load_label_map(heart.cut, "prediction")
    prediction.SetAndObserveTransformNodeID(transform.GetID())
    assert "Harden it" in refusal(user, prediction=prediction)
    reference.SetAndObserveTransformNodeID(transform.GetID())
    user.evaluate()
    check_same(clean)


def test_a_prediction_on_a_coarser_grid_is_resampled_with_a_note(user, reference, saved):
    path = saved(lambda array: array[::2], lambda affine: affine @ np.diag([2, 1, 1, 1]))
    user.evaluate(prediction=scene.load_label_map(path, "coarse"))
    assert "resampled" in user.results.warnings.text
    assert result()["metrics"]["dice"] > 0.7


@pytest.mark.parametrize("load", [scene.load_label_map, scene.load_segmentation])
def test_a_reset_origin_is_refused_until_aligned_by_index(user, reference, clean, saved, load):
    path = saved(affine=lambda affine: np.column_stack([affine[:, :3], [0, 0, 0, 1]]))
    message = refusal(user, prediction=load(path, "reset"))
    assert "probably reset" in message
    assert "under Advanced" in message
    user.choose(user.panel.advanced.choices["align"].box, "index")
    user.evaluate()
    check_same(clean)


def test_what_open_notes_about_a_file_becomes_a_warning_of_the_result(user, heart, reference, clean, tmp_path):
    image = nibabel.load(heart.cut)
    image.set_qform(np.eye(4), "scanner", update_affine=False)
    nibabel.save(image, tmp_path / "case.nii")
    user.press_and_pick(user.panel.inputs.rows["prediction"].open, tmp_path / "case.nii")
    assert "The sform is used" in user.status
    user.evaluate()
    check_same(clean)
    assert "The sform is used" in user.results.warnings.text

    image.set_qform(image.affine + np.outer([2.8, 0, 0, 0], [0, 0, 0, 1]), "scanner", update_affine=False)
    nibabel.save(image, tmp_path / "case.nii")
    user.evaluate(prediction=scene.load_label_map(tmp_path / "case.nii", "by Slicer's reader"))
    assert "Slicer may have placed it by the qform" in user.results.warnings.text


def test_a_segmentation_made_of_surfaces_is_voxelised(user, heart, reference):
    node = scene.load_segmentation(heart.reference, "surfaces")
    node.CreateClosedSurfaceRepresentation()
    node.SetSourceRepresentationToClosedSurface()
    node.RemoveBinaryLabelmapRepresentation()
    user.evaluate(prediction=node)
    assert result()["metrics"]["dice"] > 0.8
    assert not user.out_of_date
    assert node.GetDisplayNode().GetOpacity3D() < 0.5  # or it would hide the centreline


def test_a_truncated_file_is_refused_even_if_slicer_has_loaded_it(user, heart, tmp_path):
    (path := tmp_path / "half.nii.gz").write_bytes(heart.cut.read_bytes()[: heart.cut.stat().st_size // 2])
    nodes = scene.node_ids()
    user.press_and_pick(user.panel.inputs.rows["prediction"].open, path)
    assert "half.nii.gz is truncated" in user.status
    assert scene.node_ids() == nodes
    assert "half.nii.gz is truncated" in refusal(user, prediction=scene.load_segmentation(path, "half"))


def test_a_ct_a_slice_and_nan_are_refused_by_name(user, heart, saved):
    assert "scan is not a mask" in refusal(user, prediction=scene.load_volume(heart.cta, "scan"))
    assert "flat is a 2D image" in refusal(
        user, prediction=scene.load_volume(saved(lambda array: array[:, :, :1]), "flat")
    )
    holed = slicer.util.addVolumeFromArray(np.full((4, 4, 4), np.nan), name="holed")
    assert "holed has NaN" in refusal(user, prediction=holed)


def test_an_empty_prediction_has_a_result_and_an_empty_reference_is_refused(user, reference):
    empty = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "nothing")
    empty.GetSegmentation().AddEmptySegment()
    user.evaluate(prediction=empty)
    assert user.results.headline.text.startswith("The segmentation is empty")
    assert result()["metrics"]["dice"] == 0
    user.press(user.results.details.plot)
    assert "nothing is empty" in refusal(user, prediction=reference, reference=empty)
