"""Answering findings: stents, a lesion's limits and diameter, dismissals, and fitting to the CT."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import qt
import slicer
from CoronaryTopologyUI.overlays import calipers, stents, straightened
from CoronaryTopologyUI.scene import nodes
from CoronaryTopologyUI.scene.straight_views import ACROSS, LENGTHWISE

from CoronaryTopologyLib import read_mask

from .. import cases, views
from .evaluating import assert_results_in_sight


def check_stenting(user):
    heart, treating = cases.narrowed(), user.results.treating
    cases.open_case(user, heart.cta, heart.mask)
    places = _places(user)
    user.click_finding(0)
    user.screenshot("lesion")
    user.press(treating.stent)
    user.screenshot("stented")
    flow = user.case.result.flow
    assert (flow.prediction.decision, flow.stented.decision) == ("positive", "negative")
    assert user.findings.chosen.kind == "stents"
    assert nodes.find(stents.KEY).GetDisplayVisibility()
    assert_results_in_sight(user)
    assert _places(user) == places, "the controls have moved"

    user.type_size(treating.length, 24)
    user.type_size(treating.diameter, 1.5)
    user.screenshot("stent-too-narrow")
    (stent,) = user.case.result.flow.stents
    assert (stent.length_mm, stent.diameter_mm) == (24, 1.5)
    assert flow.prediction.min_ffr < user.case.result.flow.stented.min_ffr < flow.stented.min_ffr
    user.key(qt.Qt.Key_Z, qt.Qt.ControlModifier)
    user.wait()
    assert user.case.result.flow.stents[0].diameter_mm == flow.stents[0].diameter_mm
    user.press(treating.take_back)
    assert (user.case.result.flow.stented, nodes.find(stents.KEY)) == (None, None)


def check_measuring_and_dismissing_a_lesion(user):
    heart, treating = cases.narrowed(), user.results.treating
    cases.open_case(user, heart.cta, heart.mask)
    user.click_finding(0)
    (found,) = user.case.result.flow.prediction.lesions
    _drag(user, LENGTHWISE, calipers.LIMITS, (-5, 0, 0))
    (lesion,) = user.case.result.flow.prediction.lesions
    assert lesion.by_reader
    assert abs(lesion.length_mm - found.length_mm - 5) < 0.6
    _drag(user, ACROSS, calipers.DIAMETER, (0, 0.5, 0))
    user.screenshot("lesion-measured")
    (lesion,) = user.case.result.flow.prediction.lesions
    assert abs(lesion.min_diameter_mm - found.min_diameter_mm - 0.5) < 0.15
    assert lesion.ffr > found.ffr + 0.05
    assert_results_in_sight(user)
    for _ in range(2):
        user.press(user.panel.evaluating.undo)
    assert user.case.result.flow.prediction.lesions == (found,)

    user.click_finding(0)
    treating.reason.setEditText("Motion artefact")
    user.press(treating.dismiss)
    user.screenshot("dismissed")
    assert user.case.result.flow.prediction.decision == "negative"
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "read.mrb"))
        assert slicer.util.saveScene(path)
        slicer.mrmlScene.Clear()
        user.pause()
        slicer.util.loadScene(path)
        user.pause()
        user.open_tab("Export")
        user.press_and_pick(user.results.exports.report, folder)
        assert "Motion artefact" in Path(folder, "report.html").read_text(encoding="utf-8")
    user.press(user.panel.evaluating.undo)
    assert user.case.result.flow.prediction.decision == "positive"


def check_fitting_to_the_ct(user):
    narrowed, healthy, treating = cases.narrowed(), cases.healthy(), user.results.treating
    cases.open_case(user, narrowed.cta, healthy.mask)
    user.click_finding(0)
    user.screenshot("mismatch")
    assert user.findings.chosen.source.kind == "hidden stenosis"
    assert "(CT " in nodes.find(straightened.READOUT).GetNthControlPointLabel(0)
    assert all(
        views.shows(name, straightened.WHOSE[whose]) for name in (ACROSS, LENGTHWISE) for whose in ("mask", "CT")
    )
    assert_results_in_sight(user)
    user.press(treating.fit)
    user.screenshot("fit-preview")
    assert user.case.result.flow.prediction.decision == "indeterminate"
    user.press(treating.apply)
    user.screenshot("fitted")
    assert user.case.result.flow.prediction.territories["LAD"].decision == "positive"
    user.press(user.panel.evaluating.undo)
    user.open_tab("Export")
    with TemporaryDirectory() as folder:
        user.press_and_pick(user.results.exports.mask, path := Path(folder, "arteries.nii.gz"))
        assert np.array_equal(read_mask(path).voxels.keys, healthy.mask.voxels.keys)

    user.open_tab("Correct")
    user.press(user.results.correcting.fit_all)
    user.screenshot("fit-all-preview")
    assert user.sees(treating.apply.button)
    user.press(treating.apply)
    assert user.case.result.flow.prediction.territories["LAD"].decision == "positive"


def _drag(user, view, key, by_mm):
    """The second of the two handles."""
    handle = views.markers(key)[1]
    user.drag_in_slice(view, handle, handle + by_mm)
    user.wait()


def _places(user):
    treating, evaluating = user.results.treating, user.panel.evaluating
    widgets = treating.reason, treating.length, user.findings.list, evaluating.undo.button, evaluating.trace.button
    return [(each.mapToGlobal(qt.QPoint(0, 0)), each.size) for each in widgets]
