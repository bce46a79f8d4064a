"""What is in sight, in the panel and in the views."""

import numpy as np
import pytest
import slicer

from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.pythonqt import unwrap

PANEL_AT_1440_BY_900 = (440, 520)  # what Slicer leaves between its help section and its data probe


@pytest.fixture
def evaluated(user, heart):
    user.window.resize(*PANEL_AT_1440_BY_900)
    prediction = scene.load_segmentation(heart.cut, "cut")
    user.evaluate(prediction=prediction, reference=scene.load_label_map(heart.reference, "reference"))
    user.pause()
    return prediction


def test_the_sentence_the_list_and_the_ffr_table_need_no_scrolling(user, evaluated, heart):
    user.click_finding(0)
    user.pause()
    results, summary = user.results, user.results.summary
    for widget in (results.headline, summary.table.widget, results.findings.list, results.treating.widget):
        assert unwrap(widget).visibleRegion().boundingRect().height() == widget.height
    assert user.read(summary.table)["RCA"].items() >= {"Decision": "indeterminate", "FFR": "cut off"}.items()
    assert summary.junctions.text == f"Junctions: {len(heart.phantom.junctions_ras_mm)} preserved, 0 broken"


def test_a_refused_export_is_in_sight(user, evaluated, heart):
    status = unwrap(user.panel.progress.status)
    user.press_and_pick(user.results.export, heart.cut / "below a file")
    user.pause()
    assert status.text().startswith("Cannot write to")
    assert status.visibleRegion().boundingRect().height() == status.height()


def test_no_cell_is_cut_off_when_the_panel_narrows(user, evaluated):
    table = user.reach(user.results.details.flow.widget)
    user.window.resize(900, 900)
    user.pause()
    wide = table.height()
    table.setFixedWidth(240)
    user.pause()
    assert table.height() > wide
    assert all(table.rowHeight(row) >= table.sizeHintForRow(row) for row in range(table.rowCount()))
    assert table.verticalHeader().length() <= table.viewport().height()


def test_the_3d_view_frames_the_tree_on_a_background_that_white_labels_show_on(desktop, evaluated):
    view = desktop.views["3D"]
    projection = view.renderer.GetActiveCamera().GetCompositeProjectionTransformMatrix(1, -1, 1)
    points = slicer.util.arrayFromModelPoints(scene.named("Coronary: Reference centreline"))
    projected = np.column_stack([points, np.ones(len(points))]) @ slicer.util.arrayFromVTKMatrix(projection).T
    assert 0.6 < np.abs(projected[:, :2] / projected[:, 3:]).max() < 1
    assert max(*view.node.GetBackgroundColor(), *view.node.GetBackgroundColor2()) < 0.25


def test_the_earlier_prediction_is_hidden_unless_it_is_still_an_input(user, heart):
    first, second = (scene.load_segmentation(heart.cut, name) for name in ("first", "second"))
    for prediction in (first, second):
        user.choose_masks(prediction=prediction)
    assert (first.GetDisplayVisibility(), second.GetDisplayVisibility()) == (False, True)
    user.choose_masks(reference=second, prediction=first)
    assert (first.GetDisplayVisibility(), second.GetDisplayVisibility()) == (True, True)


@pytest.mark.parametrize(("load", "layer"), [(scene.load_label_map, "Label"), (scene.load_volume, "Foreground")])
def test_a_volume_lies_over_the_cta_while_it_is_the_prediction(user, heart, load, layer):
    cta, volume = scene.load_volume(heart.cta, "CTA"), load(heart.cut, "volume")
    shown = getattr(slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode"), f"Get{layer}VolumeID")
    user.choose_masks(prediction=volume)
    assert shown() == volume.GetID()
    user.choose_masks(prediction=cta)
    assert shown() is None
    assert not cta.GetDisplayNode().GetApplyThreshold()


def test_the_plot_keeps_the_3d_view_its_threshold_and_its_chart(user, heart, evaluated):
    logic = slicer.vtkMRMLLayoutLogic()
    logic.SetMRMLScene(slicer.mrmlScene)
    layout = logic.GetLayoutNode()
    layout.SetViewArrangement(layout.SlicerLayoutFourUpView)
    user.press(user.results.details.plot)
    assert all(view in layout.GetCurrentLayoutDescription() for view in ("vtkMRMLViewNode", "vtkMRMLPlotViewNode"))
    chart = scene.named("Coronary pullback")
    assert not chart.GetYAxisRangeAuto()
    assert chart.GetYAxisRange()[0] < 0.78
    user.choose_masks(prediction=scene.load_label_map(heart.narrowed, "narrowed"))
    assert scene.named("Coronary pullback") is chart
    assert (chart.GetNumberOfPlotSeriesNodes(), "not evaluated" in chart.GetTitle()) == (0, True)
    logic.SetMRMLScene(None)


def test_an_unexpected_error_is_shown_in_the_panel(desktop, user, monkeypatch):
    monkeypatch.setattr(user.panel.logic.work, "start", lambda *_: 1 / 0)
    user.press(user.panel.phantom)
    assert user.status.startswith("Unexpected ZeroDivisionError")
    assert "Traceback" in user.panel.progress.log.plainText
    assert len(desktop.problems()) == 1
