"""Mending, undoing and stenting."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import slicer
from CoronaryTopologyUI.child.snapshot import Snapshot
from CoronaryTopologyUI.scene import straight_views, volumes

from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom

from .evaluating import assert_results_in_sight


def check_mending_and_undoing(user):
    user.evaluate_example()
    treating, before, (gap,) = user.findings.treating, _voxels(user), user.case.result.breaks
    user.click_finding(0)
    user.press(treating.mend)
    user.screenshot("mend-preview")
    assert user.sees(treating.apply.button)
    assert np.array_equal(_voxels(user), before)
    user.press(treating.apply)
    user.screenshot("mended")
    assert (user.case.result.breaks, user.case.result.metrics.betti0) == ((), 2)
    assert (_voxels(user) >= before).all()
    user.press(treating.undo)
    assert np.array_equal(_voxels(user), before)

    user.press(treating.mend_all)
    assert user.sees(treating.apply.button)
    user.press(treating.discard)
    assert np.array_equal(_voxels(user), before)

    user.press(treating.join)
    user.click_in_slice("Green", gap.ends_ras_mm[0])
    beyond = straight_views.to_ras(straight_views.distance_mm() + 4, 0)
    user.drag_in_slice(straight_views.LENGTHWISE, beyond, beyond, steps=1)
    user.wait()
    user.screenshot("two-points")
    user.press(treating.apply)
    assert user.case.result.breaks == ()


def check_a_guessed_join_in_a_saved_segmentation(user):
    user.press(user.panel.phantom)
    slicer.mrmlScene.RemoveNode(user.case.choices.source("cta").node)
    user.pause()
    user.press(user.panel.evaluating.evaluate)
    user.press(user.findings.treating.mend_all)
    user.press(user.findings.treating.apply)
    user.screenshot("guessed")
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "mended.seg.nrrd"))
        assert slicer.util.saveNode(user.case.inputs["prediction"].node, path)
        slicer.mrmlScene.Clear()
        slicer.util.loadSegmentation(path)
    user.pause()
    user.press(user.panel.evaluating.evaluate)
    user.screenshot("guessed-reopened")
    arteries = user.case.result.flow.prediction.territories
    assert user.case.result.breaks == ()
    assert (arteries["LAD"].decision, arteries["RCA"].decision) == ("negative", "indeterminate")


def check_stenting(user):
    heart = make_phantom(7, stenoses=[Stenosis("LAD", 0.7, at=0.3)])
    volumes.add_cta(Snapshot.of_image(heart.cta, "Phantom CTA"))
    volumes.add_mask(Snapshot.of_mask(heart.mask, "Phantom with a narrowed LAD"), "prediction")
    user.pause()
    user.press(user.panel.evaluating.evaluate)
    user.click_finding(0)
    user.screenshot("lesion")
    user.press(user.findings.treating.stent)
    user.screenshot("stented")
    flow = user.case.result.flow
    assert (flow.prediction.decision, flow.stented.decision) == ("positive", "negative")
    assert_results_in_sight(user)
    user.press(user.findings.treating.unstent)
    assert user.case.result.flow.stented is None


def _voxels(user):
    prediction = user.case.inputs["prediction"]
    return slicer.util.arrayFromSegmentBinaryLabelmap(prediction.node, prediction.part, user.case.cta.node)
