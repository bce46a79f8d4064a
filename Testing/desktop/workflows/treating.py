"""Mending, undoing and stenting."""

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
