"""Painting in Segment Editor, with the results following."""

import time

import numpy as np
import slicer

from .. import views

BRUSH_MM = 4


def check_painting_renews_the_results(user):
    user.evaluate_example()
    (gap,) = user.case.result.breaks
    editor = _open_editor(user)
    user.screenshot("editor")
    before = user.panel.banner.headline.text
    assert user.sees(user.panel.banner.headline)
    assert before.startswith(user.results.headline.text)

    _paint_along(user, *gap.ends_ras_mm)
    painted = time.monotonic()
    user.wait_until(lambda: not len(views.markers("breaks")))
    user.notes.append(f"({time.monotonic() - painted:.1f} s from the stroke to the screen)")
    user.wait()
    user.screenshot("editor-painted")
    assert user.case.result.metrics.betti0 == 2
    assert user.panel.banner.headline.text != before

    editor.undo()
    user.wait_until(lambda: len(views.markers("breaks")))
    editor.redo()
    user.wait_until(lambda: not len(views.markers("breaks")))
    user.press(user.panel.banner.back)
    user.screenshot("editor-back")
    assert not user.panel.banner.widget.visible
    assert not user.panel.progress.notice.visible
    live = user.case.stored.json
    user.press(user.panel.evaluating.evaluate)
    assert user.case.stored.json == live


def check_painting_with_no_cta_and_live_off(user):
    user.press(user.panel.phantom)
    slicer.mrmlScene.RemoveNode(user.case.choices.source("cta").node)
    user.pause()
    user.press(user.panel.evaluating.evaluate)
    (gap,) = user.case.result.breaks
    _open_editor(user)
    switch = user.panel.banner.live
    user.click(switch)
    try:
        _paint_along(user, *gap.ends_ras_mm)
        user.wait()
        user.screenshot("editor-not-live")
        assert user.panel.banner.headline.text.startswith("Out of date")
        assert len(views.markers("breaks")) == 1
    finally:
        user.click(switch)
    user.wait()
    assert not len(views.markers("breaks"))


def check_placing_an_ostium(user):
    user.evaluate_example()
    tree = user.case.result.centrelines.prediction
    place = tree.points_ras_mm[tree.main_paths["RCA"][20]]
    user.open_tab("Correct")
    box = user.results.correcting.name.box
    box.currentIndex = box.findText("Right ostium")
    user.press(user.results.correcting.place)
    user.click_in_slice("Green", place)
    user.wait()
    user.screenshot("ostium-placed")
    assert np.linalg.norm(np.subtract(user.case.result.flow.prediction.ostia_ras_mm.right, place)) < 2


def _open_editor(user):
    user.click_finding(0)
    user.open_tab("Correct")
    user.press(user.results.correcting.edit)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    user.click(slicer.util.findChild(editor, "Paint"))
    for name, value in {"BrushSphere": 1, "BrushDiameterIsRelative": 0, "BrushAbsoluteDiameter": BRUSH_MM}.items():
        editor.activeEffect().setCommonParameter(name, value)
    return editor


def _paint_along(user, start_ras_mm, end_ras_mm):
    """One stroke, in a slice that is turned to hold both ends."""
    user.layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    along = np.subtract(end_ras_mm, start_ras_mm) / np.linalg.norm(np.subtract(end_ras_mm, start_ras_mm))
    normal = np.cross(along, [1, 0, 0])
    views.slice_node("Green").SetSliceToRASByNTP(*normal, *along, *np.mean([start_ras_mm, end_ras_mm], axis=0), 0)
    user.pause()
    user.drag_in_slice("Green", start_ras_mm, end_ras_mm)
