import numpy as np
import pytest
import slicer

from Testing.slicer_module.harness import scene

POINTS = "Coronary ostia and names"


@pytest.fixture
def result():
    from CoronaryTopologyUI.scene.case import SceneCase

    return lambda: SceneCase.now().result


def click_in_a_view(position):
    """What a view does with a click in place mode."""
    application = slicer.app.applicationLogic()
    interaction = application.GetInteractionNode()
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    slicer.mrmlScene.GetNodeByID(application.GetSelectionNode().GetActivePlaceNodeID()).AddControlPointWorld(position)
    interaction.SwitchToViewTransformMode()


def test_dragging_an_ostium_outdates_the_results_and_one_click_renews_them_in_place(user, heart, result):
    user.evaluate(prediction=scene.load_label_map(heart.reference, "tree"))
    points, nodes = scene.named(POINTS), scene.node_ids()
    right = points.GetControlPointIndexByLabel("Right ostium")
    assert not points.GetLocked()
    assert np.linalg.norm(scene.world_points(points)[right] - heart.phantom.ostia_ras_mm["right"]) < 6
    assert not user.out_of_date

    points.SetNthControlPointPositionWorld(right, heart.site)
    assert user.out_of_date
    assert user.panel.evaluating.evaluate.button.text == "Update the results"
    assert user.results.export.button.toolTip == "Waiting for up-to-date results."
    user.evaluate()
    assert not user.out_of_date
    assert np.linalg.norm(result().flow.prediction.ostia_ras_mm.right - heart.site) < 2
    assert result().settings.left_ostium_ras_mm is None
    assert nodes <= scene.node_ids()

    user.press(user.results.correcting.reset)
    assert user.out_of_date
    user.evaluate()
    assert np.linalg.norm(scene.world_points(points)[right] - heart.phantom.ostia_ras_mm["right"]) < 6


def test_a_branch_is_renamed_by_a_click_also_under_a_transform(user, heart, result):
    matrix, tree = scene.rigid(20, (30, -20, 10)), scene.load_label_map(heart.reference, "tree")
    scene.put_under(matrix, tree)
    user.evaluate(prediction=tree)
    branch = next(each for each in heart.phantom.vessels[4:] if each.artery == "LAD")

    def name_of_its_tip():
        centreline = result().centrelines.prediction
        return centreline.artery[np.linalg.norm(centreline.points_ras_mm - branch.points_ras_mm[-1], axis=1).argmin()]

    assert name_of_its_tip() == "LAD"
    user.choose(user.results.correcting.name.box, "LCx")
    user.press(user.results.correcting.place)
    click_in_a_view((matrix @ [*branch.points_ras_mm[branch.sample_at(0.4)], 1])[:3])
    assert user.out_of_date
    user.evaluate()
    assert name_of_its_tip() == "LCx"


def test_a_branchs_class_is_corrected_by_a_click_and_its_label_follows(user, heart, result):
    user.evaluate(prediction=scene.load_label_map(heart.reference, "tree"))
    branch = next(each for each in heart.phantom.vessels[4:] if each.artery == "LAD")

    def label_on_it():
        node = scene.named("Coronary branch names")
        apart_mm = [np.linalg.norm(branch.points_ras_mm - each, axis=1).min() for each in scene.world_points(node)]
        return node.GetNthControlPointLabel(np.argmin(apart_mm)).strip()

    assert label_on_it() in ("D1", "D2")
    user.choose(user.results.correcting.name.box, "Branch: ramus")
    user.press(user.results.correcting.place)
    click_in_a_view(branch.points_ras_mm[branch.sample_at(0.4)])
    user.evaluate()
    assert label_on_it() == "ramus"
    assert not user.out_of_date


def test_corrections_stay_with_their_own_case(user, heart, result):
    first, second = scene.load_label_map(heart.reference, "first"), scene.load_label_map(heart.narrowed, "second")
    user.evaluate(prediction=first)
    user.choose(user.results.correcting.name.box, "Right ostium")
    user.press(user.results.correcting.place)
    click_in_a_view(heart.site)
    user.evaluate()
    user.evaluate(prediction=second)
    assert result().settings.right_ostium_ras_mm is None
    user.choose_masks(prediction=first)
    assert not user.out_of_date
    assert result().settings.right_ostium_ras_mm == tuple(heart.site)


def test_only_an_edit_of_the_evaluated_voxels_outdates_the_results(user, heart):
    segmentation = scene.load_segmentation(heart.cut, "prediction")
    (segment,) = segmentation.GetSegmentation().GetSegmentIDs()
    cut, whole = scene.load_label_map(heart.cut, "cut"), scene.load_label_map(heart.reference, "whole")
    user.evaluate(prediction=segmentation, reference=whole)
    scene.paint(segmentation, "another", whole)
    segmentation.GetSegmentation().GetSegment(segment).SetName("renamed")
    assert not user.out_of_date
    scene.paint(segmentation, segment, whole)
    assert user.out_of_date
    assert "the prediction changed" in user.panel.progress.notice.text
    scene.paint(segmentation, segment, cut)  # as Undo would
    assert not user.out_of_date
    scene.erase_ball(whole, heart.site, 2)
    assert user.out_of_date
    assert "the reference changed" in user.panel.progress.notice.text


@pytest.fixture
def editor():
    node = slicer.vtkMRMLSegmentEditorNode()  # as Segment Editor makes it, when it is entered
    node.SetSingletonTag("SegmentEditor")
    return slicer.mrmlScene.AddNode(node)


def test_a_volume_is_edited_as_a_copy_and_with_no_cta_on_a_blank(user, heart, editor):
    user.evaluate(prediction=(volume := scene.load_label_map(heart.cut, "cut")))
    findings = user.findings
    user.press(user.results.correcting.edit)
    copy, blank = editor.GetSegmentationNode(), editor.GetSourceVolumeNode()
    assert user.panel.inputs.rows["prediction"].node.currentNode() is copy
    assert not user.out_of_date
    assert (user.findings, user.panel.inputs.cta.currentNode()) == (findings, None)
    on_blank = slicer.util.arrayFromSegmentBinaryLabelmap(copy, editor.GetSelectedSegmentID(), blank)
    assert np.array_equal(on_blank, slicer.util.arrayFromVolume(volume))


def test_edit_opens_the_prediction_in_segment_editor(desktop, user, heart, editor):
    user.choose(user.panel.inputs.cta, (cta := scene.load_volume(heart.cta, "CTA")).GetName())
    user.evaluate(prediction=(segmentation := scene.load_segmentation(heart.cut, "prediction")))
    user.press(user.results.correcting.edit)
    assert desktop.selected_modules[-1] == "SegmentEditor"
    assert (editor.GetSegmentationNode(), editor.GetSourceVolumeNode()) == (segmentation, cta)
    assert (editor.GetSelectedSegmentID(),) == segmentation.GetSegmentation().GetSegmentIDs()


def test_deleting_the_prediction_takes_its_overlays_away(user, heart):
    user.evaluate(prediction=(node := scene.load_label_map(heart.cut, "cut")))
    slicer.mrmlScene.RemoveNode(node)
    user.pause()
    assert not user.sees(user.results.widget)
    assert slicer.util.getNodesByClass("vtkMRMLMarkupsNode") == [scene.named(POINTS)]
    assert not scene.named(POINTS).GetDisplayVisibility()
    assert scene.named("Coronary: Centreline by FFR") is None
