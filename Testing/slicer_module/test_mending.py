import numpy as np
import pytest
import slicer

from Testing.slicer_module.harness import scene


@pytest.fixture
def treating(user):
    return user.results.treating


def result():
    from CoronaryTopologyUI.scene.case import SceneCase

    return SceneCase.now().result


def voxels(segmentation, like):
    segments = segmentation.GetSegmentation().GetSegmentIDs()
    return np.array([slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, each, like) for each in segments])


def test_a_gap_is_previewed_mended_and_undone_after_reopening(user, treating, heart, tmp_path):
    cta, prediction = scene.load_volume(heart.cta, "CTA"), scene.load_segmentation(heart.cut, "cut")
    truth = scene.load_label_map(heart.reference, "truth")
    scene.paint(prediction, "truth", truth)
    whole = slicer.util.arrayFromVolume(truth).copy()
    slicer.mrmlScene.RemoveNode(truth)
    prediction.GetSegmentation().CollapseBinaryLabelmaps(False)
    user.pause()
    user.choose_masks(prediction=prediction)
    parts = user.panel.inputs.rows["prediction"].part.box
    user.choose(parts, user.options(parts)[1])
    user.evaluate(reference=None)
    before = voxels(prediction, cta)
    user.click_finding(0)
    user.press(treating.mend)
    assert user.results.findings.detail.label.text.startswith("Fills the RCA gap")
    assert np.array_equal(voxels(prediction, cta), before)
    (proposed,) = voxels(scene.named("Proposed mend"), cta)
    assert slicer.util.arrayFromVolume(scene.named("Outline")).max() == 2

    user.press(treating.apply)
    assert np.array_equal(voxels(prediction, cta), [before[0] | proposed, before[1]])
    assert whole[proposed > 0].mean() > 0.7
    assert (result().breaks, result().flow.prediction.decision) == ((), "negative")
    assert scene.named("Proposed mend") is None

    user.save_and_reopen(tmp_path / "mended.mrb")
    user.press(user.panel.evaluating.undo)
    assert np.array_equal(voxels(scene.named("cut"), scene.named("CTA")), before)
    assert len(result().breaks) == 1
    assert not user.panel.evaluating.undo.button.enabled


def test_with_no_cta_a_mended_artery_is_not_called_negative(user, treating, heart):
    volume = scene.load_label_map(heart.cut, "cut")
    scene.put_under(scene.rigid(20, (1, 2, 3)), volume)
    before = slicer.util.arrayFromVolume(volume).copy()
    user.evaluate(prediction=volume)
    user.press(user.results.correcting.mend_all)
    assert "width is a guess" in user.results.findings.detail.label.text
    user.press(treating.apply)
    territories = result().flow.prediction.territories
    assert (result().breaks, territories["RCA"].decision, territories["LAD"].decision) == (
        (),
        "indeterminate",
        "negative",
    )
    assert np.array_equal(slicer.util.arrayFromVolume(volume), before)
    user.press(user.panel.evaluating.undo)
    assert result().settings.guessed_ras_mm == ()


def test_two_clicks_give_a_path_that_an_edit_drops(user, treating, heart):
    user.evaluate(prediction=(volume := scene.load_label_map(heart.cut, "cut")))

    def click(*points):
        user.press(user.results.correcting.join)
        selection = slicer.app.applicationLogic().GetSelectionNode()
        assert selection.GetActivePlaceNodeClassName() == scene.named("Points to join").GetClassName()
        for point in points:
            scene.named("Points to join").AddControlPointWorld(point)
        user.pause()
        user.wait()

    click((500, 0, 0), (510, 0, 0))
    assert user.status.startswith("Neither point lies on cut")
    click(*result().breaks[0].ends_ras_mm)
    assert scene.named("Points to join") is None
    scene.named("Proposed mend").GetRASBounds(bounds := [0.0] * 6)
    assert np.linalg.norm(np.reshape(bounds, (3, 2)).mean(axis=1) - heart.site) < 2
    scene.erase_ball(volume, heart.site, 5)
    user.pause()
    assert scene.named("Proposed mend") is None
    assert not user.sees(treating.apply.button)


def test_a_stent_raises_ffr_and_stays_with_its_prediction(user, treating, heart):
    user.evaluate(prediction=(intact := scene.load_label_map(heart.reference, "intact")))
    healthy = result().flow.prediction.territories["RCA"].min_ffr
    user.evaluate(prediction=(narrowed := scene.load_label_map(heart.narrowed, "narrowed")), reference=None)
    user.click_finding(0)
    assert not user.sees(treating.mend.button)
    user.press(treating.stent)
    flow = result().flow
    assert flow.prediction.territories["RCA"].min_ffr < healthy - 0.03
    assert flow.stented.territories["RCA"].min_ffr == pytest.approx(healthy, abs=0.02)
    assert "With stenting, the RCA's minimum FFR goes" in user.results.findings.detail.label.text
    user.click_finding(["stenosis" in each for each in user.findings].index(True))
    assert "With a virtual stent here" in user.results.findings.detail.label.text
    assert not treating.stent.button.enabled
    user.evaluate(prediction=intact)
    assert result().flow.stented is None
    user.choose_masks(prediction=narrowed)
    user.press(user.panel.evaluating.undo)
    assert result().flow.stented is None


def test_a_stent_whose_lesion_is_cut_away_is_left_out_with_a_warning(user, treating, heart):
    user.evaluate(prediction=(volume := scene.load_label_map(heart.narrowed, "narrowed")), reference=None)
    user.click_finding(0)
    user.press(treating.stent)
    scene.erase_ball(volume, result().flow.prediction.lesions[0].position_ras_mm, 6)
    user.pause()
    user.evaluate()
    assert (len(result().breaks), result().flow.stented) == (1, None)
    assert result().warnings[0].startswith("A stent is left out")
    user.press(user.results.correcting.unsettle)
    assert not [each for each in result().warnings if "stent" in each]
