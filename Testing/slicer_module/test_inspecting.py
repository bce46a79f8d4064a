from dataclasses import replace

import numpy as np
import pytest
import slicer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.metrics.table import METRICS
from CoronaryTopologyLib.report import wording
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import point_on
from Testing.shapes import line, tube
from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.pythonqt import unwrap


def evaluate_files(user, **paths):
    user.evaluate(**{role: scene.load_label_map(path, role) for role, path in paths.items()})


def plotted():
    """{series: (N, 2)} of the chart that Slicer has been told to show."""
    chart = slicer.mrmlScene.GetNodeByID(slicer.app.applicationLogic().GetSelectionNode().GetActivePlotChartID())
    series = [chart.GetNthPlotSeriesNode(n) for n in range(chart.GetNumberOfPlotSeriesNodes())]
    return {
        each.GetName(): np.column_stack(
            [
                slicer.util.arrayFromTableColumn(each.GetTableNode(), name)
                for name in (each.GetXColumnName(), each.GetYColumnName())
            ]
        )
        for each in series
    }


def test_an_intact_tree_has_no_findings_and_only_preserved_junctions(user, heart):
    evaluate_files(user, prediction=heart.reference, reference=heart.reference)
    assert user.findings == []
    assert user.results.findings.detail.label.text.startswith("No break")
    assert scene.named("Coronary broken junctions") is None
    shown = scene.world_points(scene.named("Coronary preserved junctions"))
    assert len(shown) == len(heart.phantom.junctions_ras_mm)
    assert all(np.linalg.norm(shown - fork, axis=1).min() < 6 for fork in heart.phantom.junctions_ras_mm)


def test_findings_are_listed_worst_first_and_the_keys_walk_through_them(user, heart):
    prediction = scene.load_label_map(heart.narrowed, "prediction")
    fork = np.array(heart.phantom.junctions_ras_mm[1])
    scene.erase_ball(prediction, fork, 5)
    user.evaluate(prediction=prediction, reference=scene.load_label_map(heart.reference, "reference"))
    titles = [text.split(":")[0] for text in user.findings]
    assert user.lists_first("Gap", "LAD")
    assert "Broken junction" in titles
    assert any("stenosis" in text.lower() and "RCA" in text for text in user.findings)
    assert np.linalg.norm(scene.world_points(scene.named("Coronary broken junctions")) - fork) < 6
    assert np.linalg.norm(scene.world_points(scene.named("Coronary lesions")) - heart.site) < 6
    user.click_finding(0)
    for title in titles[1:]:
        QTest.keyClick(unwrap(user.results.findings.list), Qt.Key_Down)
        wanted = heart.site if "stenosis" in title.lower() else fork
        assert np.linalg.norm(scene.view_centres() - wanted, axis=1).max() < 8
    user.press(user.results.switches.whole_tree)
    middle = heart.phantom.mask.grid.corners_ras_mm.mean(axis=0)
    assert np.linalg.norm(scene.view_centres() - middle, axis=1).max() < 6


def test_a_false_join_is_listed_and_marked(user, heart, tmp_path):
    tree, ends = heart.phantom.mask, [point_on(heart.phantom, name, 0.95) for name in ("LCx", "RCA")]
    link = line(*ends)
    write_mask(replace(tree, voxels=tree.voxels | tube(link, 0.8, tree.grid)), joined := tmp_path / "joined.nii.gz")
    evaluate_files(user, prediction=joined, reference=heart.reference)
    assert ["false join" in text.lower() for text in user.findings] == [True]
    (marker,) = scene.world_points(scene.named("Coronary false joins"))
    assert np.linalg.norm(link - marker, axis=1).min() < 4
    user.click_finding(0)
    assert np.allclose(scene.view_centres(), marker, atol=1)


def test_with_no_reference_a_gap_is_suspected_and_junctions_have_no_state(user, heart):
    evaluate_files(user, prediction=heart.cut)
    assert user.lists_first("Suspected gap", "RCA")
    assert scene.named("Coronary junctions").GetNumberOfControlPoints() > 0
    assert scene.named("Coronary preserved junctions") is None
    assert list(user.read(user.results.details.flow)["RCA"]) == ["Prediction"]
    assert "unperfused" in user.read(user.results.details.flow)["RCA"]["Prediction"]
    assert "Dice" not in user.read(user.results.metrics)


def test_ffr_and_its_pullback_are_shown_beside_the_references(user, heart):
    evaluate_files(user, prediction=heart.narrowed, reference=heart.reference)
    tab = user.results.details
    flow = evaluate(heart.masks["narrowed"], heart.masks["reference"]).flow
    assert user.read(tab.flow)["RCA"] == {
        "Prediction": wording.format_territory(flow.prediction.territories["RCA"]),
        "Reference": wording.format_territory(flow.reference.territories["RCA"]),
    }
    assert "0.76 to 0.80" in tab.flow_note.text

    user.choose(tab.artery.box, "RCA")
    curves = plotted()
    assert list(curves) == ["Predicted", "Reference", "Threshold 0.80"]
    assert curves["Predicted"][0] == pytest.approx([0, 1])
    assert curves["Predicted"][-1, 1] < curves["Reference"][-1, 1] - 0.05
    user.choose(tab.quantity.box, "Diameter (mm)")
    rca = heart.phantom.vessels[3]
    throat_mm = 0.33 * np.linalg.norm(np.diff(rca.points_ras_mm, axis=0), axis=1).sum()
    distance_mm, diameter_mm = plotted()["Predicted"][20:-40].T
    assert distance_mm[diameter_mm.argmin()] == pytest.approx(throat_mm, abs=6)

    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    user.press(tab.plot)
    distance_mm, diameter_mm = plotted()["Predicted"].T
    assert distance_mm[diameter_mm == 0] == pytest.approx(throat_mm, abs=10)
    assert distance_mm[-1] == pytest.approx(plotted()["Reference"][-1, 0], abs=4)
    user.choose(tab.quantity.box, "FFR")
    assert plotted()["Predicted"][-1, 0] < throat_mm + 6


def test_the_calibrated_model_is_never_shown_as_plain_ffr(user, heart):
    def labels():
        (legend,) = slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode")
        return [legend.GetTitleText(), scene.named("Coronary pullback").GetYAxisTitle(), tab.quantity.box.currentText]

    evaluate_files(user, prediction=heart.narrowed, reference=heart.reference)
    tab = user.results.details
    user.press(tab.plot)
    assert labels() == ["FFR"] * 3
    papers = user.read(user.results.metrics)["Calibrated FFR"]
    user.choose(user.panel.advanced.choices["flow_model"].box, "calibrated")
    user.evaluate()
    assert [*labels(), tab.flow_title.text] == ["Calibrated FFR"] * 4
    metrics = user.read(user.results.metrics)
    assert (metrics["Calibrated FFR"], "Minimum FFR" in metrics) == (papers, False)


def test_each_switch_changes_what_the_3d_view_draws(desktop, user, heart):
    evaluate_files(user, prediction=heart.cut, reference=heart.reference, myocardium=heart.myocardium)
    user.reach(user.results.switches.widget)
    switches = {box.text: box for box in user.results.switches.boxes.values() if user.sees(box)}
    assert set(switches) >= {
        "Breaks",
        "Preserved junctions",
        "Centreline by FFR",
        "Unperfused vessels",
        "Reference centreline",
        "Myocardial territories",
        "Ostia and corrections",
    }
    assert "False joins" not in switches
    desktop.views["3D"].node.SetUseDepthPeeling(False)  # slow without a GPU
    before = desktop.views["3D"].pixels()
    for title, box in switches.items():
        user.toggle(box)
        after = desktop.views["3D"].pixels()
        assert np.any(before != after), title
        before = after
    user.evaluate()
    assert not scene.named("Coronary breaks").GetDisplayVisibility()
    user.toggle(switches["Breaks"])
    assert scene.named("Coronary breaks").GetDisplayVisibility()


def test_the_myocardium_is_divided_among_the_arteries(user, heart):
    evaluate_files(user, prediction=heart.reference, myocardium=heart.myocardium)
    territories, wall = scene.named("Myocardial territories"), scene.named("myocardium")
    parts = {
        territories.GetSegmentation().GetSegment(each).GetName(): slicer.util.arrayFromSegmentBinaryLabelmap(
            territories, each, wall
        )
        for each in territories.GetSegmentation().GetSegmentIDs()
    }
    assert np.array_equal(sum(parts.values()), slicer.util.arrayFromVolume(wall))
    for artery, row in user.read(user.results.details.regions).items():
        assert f"({parts[artery].sum() / len(heart.masks['myocardium'].voxels):.0%})" in row["Myocardium"]
    user.evaluate(myocardium=None)
    assert scene.named("Myocardial territories") is None


def test_every_metric_has_its_value_and_its_tooltip(user, heart):
    scene.load_volume(heart.cta, "CTA")
    user.pause()
    evaluate_files(user, prediction=heart.cut, reference=heart.reference)
    table = user.reach(user.results.metrics.widget)
    tips = {table.verticalHeaderItem(row).text(): table.item(row, 0).toolTip() for row in range(table.rowCount())}
    assert all(tips[info.label].startswith(info.meaning) for info in METRICS.values())
    assert user.read(user.results.metrics)["β0"] == {"prediction": "3"}
    assert table.rowViewportPosition(table.rowCount() - 1) < table.viewport().height()


def test_advanced_settings_reach_the_evaluation(user, heart):
    from CoronaryTopologyUI.scene.case import SceneCase

    advanced = user.panel.advanced
    user.choose(advanced.choices["solver"].box, "svzerod")
    QTest.keyClick(user.reach(advanced.numbers["delta"]), Qt.Key_Down)
    QTest.keyClick(user.reach(advanced.numbers["stub_length"]), Qt.Key_Up)
    evaluate_files(user, prediction=heart.cut, reference=heart.reference)
    used = replace(SceneCase.now().result.settings, demand_ml_s=None)
    assert used == Settings(flow_model="physiological", solver="svzerod", delta=2, stub_length=9)
    user.press(advanced.defaults)
    assert (advanced.numbers["delta"].value, advanced.choices["solver"].box.currentText) == (3, "kirchhoff")
    assert user.out_of_date


def test_gaps_are_read_on_the_cta_which_is_sent_once_and_follows_its_transform(user, heart, tmp_path, monkeypatch):
    from CoronaryTopologyUI.scene.case import SceneCase
    from CoronaryTopologyUI.scene.sources import Source

    evaluate_files(user, prediction=heart.cut)
    assert SceneCase.now().result.breaks[0].ct is None
    cta, moved = scene.load_volume(heart.cta, "CTA"), scene.rigid(20, (40, 0, -30))
    scene.put_under(moved, cta)
    assert cta.HardenTransform()
    scene.put_under(np.linalg.inv(moved), cta)
    assert user.out_of_date
    assert "the CTA changed" in user.panel.progress.notice.text
    user.evaluate()
    assert SceneCase.now().result.breaks[0].ct == "open"  # the mask was cut, and the phantom's vessel was not
    with monkeypatch.context() as patched:
        patched.setattr(Source, "as_cta", pytest.fail)
        user.evaluate()
    user.save_and_reopen(tmp_path / "case.mrb")
    assert not user.out_of_date
    user.choose(user.panel.inputs.cta, "None")
    user.evaluate()
    assert SceneCase.now().result.breaks[0].ct is None


def test_a_predictions_own_settings_stay_with_it(user, heart):
    from CoronaryTopologyUI.scene.case import SceneCase

    evaluate_files(user, prediction=heart.reference)
    SceneCase.now().set_own("guessed_ras_mm", [heart.site.tolist()])
    assert user.out_of_date
    user.evaluate()
    assert SceneCase.now().result.flow.prediction.territories["RCA"].decision != "negative"
    user.evaluate(prediction=scene.load_label_map(heart.narrowed, "another"))
    assert SceneCase.now().result.settings.guessed_ras_mm == ()
    user.choose_masks(prediction=scene.named("prediction"))
    assert not user.out_of_date
