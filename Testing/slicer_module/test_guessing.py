"""Opening files is enough to get the right inputs chosen."""

import pytest
import slicer

from Testing.slicer_module.harness import scene


def chosen(user):
    user.pause()
    selectors = {"cta": user.panel.inputs.cta} | {role: row.node for role, row in user.panel.inputs.rows.items()}
    return {role: each.currentNode().GetName() for role, each in selectors.items() if each.currentNode()}


@pytest.mark.parametrize("load", [scene.load_volume, scene.load_label_map, scene.load_segmentation])
def test_a_cta_and_a_mask_however_it_was_opened(user, heart, load):
    cta = scene.load_volume(heart.cta, "1.img")
    assert chosen(user) == {"cta": "1.img"}
    mask = load(heart.cut, "1.label")
    if load is scene.load_volume:  # as Slicer's loader does, after it has let the panel see the node
        user.pause()
        slicer.app.applicationLogic().GetSelectionNode().SetActiveVolumeID(mask.GetID())
        slicer.app.applicationLogic().PropagateBackgroundVolumeSelection(0)
    assert chosen(user) == {"cta": "1.img", "prediction": "1.label"}
    shown = {each.GetBackgroundVolumeID() for each in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")}
    assert shown == {cta.GetID()}


def test_names_sort_out_the_masks_in_any_order(user, heart):
    scene.load_label_map(heart.reference, "7_gt")
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Segmentation")
    assert chosen(user) == {"prediction": "7_gt"}
    scene.load_segmentation(heart.myocardium, "heart_myocardium")
    scene.load_segmentation(heart.cut, "7_nnunet")
    assert chosen(user) == {"prediction": "7_nnunet", "reference": "7_gt", "myocardium": "heart_myocardium"}


def test_a_second_mask_is_no_reference_unless_its_name_says_so(user, heart):
    scene.load_label_map(heart.cut, "first")
    scene.load_label_map(heart.narrowed, "preferred_label_pred")
    assert chosen(user) == {"prediction": "first"}


def test_a_reference_may_say_so_in_its_files_name_alone(user, heart):
    scene.load_label_map(heart.reference, "1")
    scene.load_label_map(heart.cut, "2")
    assert chosen(user) == {"prediction": "2", "reference": "1"}


def test_segments_are_picked_by_name_from_a_whole_heart(user, heart):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "total")
    for name, path in {"aorta": heart.narrowed, "coronary_arteries": heart.cut, "myocardium": heart.myocardium}.items():
        scene.paint(node, name, mask := scene.load_label_map(path, name))
        slicer.mrmlScene.RemoveNode(mask)
    assert chosen(user) == {"prediction": "total", "myocardium": "total"}
    parts = [user.panel.inputs.rows[role].part.box.currentText for role in ("prediction", "myocardium")]
    assert parts == ["coronary_arteries", "myocardium"]


def test_neither_the_users_choice_nor_a_result_is_upset(user, heart, tmp_path):
    user.choose_masks(prediction=scene.load_label_map(heart.reference, "reference"))
    scene.load_label_map(heart.cut, "prediction")
    assert chosen(user) == {"prediction": "reference"}
    user.evaluate()
    scene.load_label_map(heart.narrowed, "truth")
    assert chosen(user) == {"prediction": "reference"}
    user.save_and_reopen(tmp_path / "case.mrb")
    assert chosen(user) == {"prediction": "reference"}
    assert not user.out_of_date
