"""Mending and undoing."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import slicer
from CoronaryTopologyUI.scene import straight_views


def check_mending_and_undoing(user):
    user.evaluate_example()
    treating, before, (gap,) = user.results.treating, _voxels(user), user.case.result.breaks
    user.click_finding(0)
    user.press(treating.mend)
    user.screenshot("mend-preview")
    assert user.sees(treating.apply.button)
    assert np.array_equal(_voxels(user), before)
    user.press(treating.apply)
    user.screenshot("mended")
    assert (user.case.result.breaks, user.case.result.metrics.betti0) == ((), 2)
    assert (_voxels(user) >= before).all()
    user.press(user.panel.evaluating.undo)
    assert np.array_equal(_voxels(user), before)

    user.open_tab("Correct")
    user.press(user.results.correcting.mend_all)
    assert user.sees(treating.apply.button)
    user.press(treating.discard)
    assert np.array_equal(_voxels(user), before)

    user.open_tab("Correct")
    user.press(user.results.correcting.join)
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
    user.open_tab("Correct")
    user.press(user.results.correcting.mend_all)
    user.press(user.results.treating.apply)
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


def _voxels(user):
    prediction = user.case.inputs["prediction"]
    return slicer.util.arrayFromSegmentBinaryLabelmap(prediction.node, prediction.part, user.case.cta.node)
