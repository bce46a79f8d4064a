"""What the reader settles in the panel, and the one Undo."""

import json

import numpy as np
import pytest
import slicer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from Testing.cases import assert_same
from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.pythonqt import unwrap


def case():
    from CoronaryTopologyUI.scene.case import SceneCase

    return SceneCase.now()


def drag(user, name, by_mm):
    """The second of its two handles."""
    node = scene.named(name)
    node.SetNthControlPointPosition(1, scene.world_points(node)[1] + by_mm)
    node.InvokeEvent(node.PointEndInteractionEvent)
    user.pause()
    user.wait()


def type_in(user, box, value):
    box.value = value
    user.wait_until(lambda: user.panel.logic.work.busy)
    user.wait()


def test_what_is_settled_gives_the_commands_result_survives_saving_and_is_undone_step_by_step(
    user, heart, command_line, tmp_path
):
    treating, undo = user.results.treating, user.panel.evaluating.undo
    user.evaluate(prediction=scene.load_label_map(heart.narrowed, "narrowed"))
    states = [case().stored.json]
    (found,) = case().result.flow.prediction.lesions
    user.click_finding(0)
    for step in (
        lambda: drag(user, "Limits", (-4, 0, 0)),
        lambda: drag(user, "Diameter", (0, -0.3, 0)),
        lambda: user.press(treating.stent),
        lambda: type_in(user, treating.length, 23),
    ):
        step()
        states.append(case().stored.json)
    (lesion,), (stent,) = case().settings.lesions, case().settings.sized_stents
    assert (lesion.length_mm, lesion.diameter_mm) == pytest.approx(
        (found.length_mm + 4, found.min_diameter_mm - 0.3), abs=0.06
    )
    assert (stent.length_mm, case().settings.stents_ras_mm) == (23, ())
    mesh = slicer.util.arrayFromModelPoints(scene.named("Coronary stents"))
    away_mm = np.linalg.norm(mesh[:, None] - heart.phantom.vessels[3].points_ras_mm, axis=2).min(axis=1)
    assert np.median(away_mm) == pytest.approx(stent.diameter_mm / 2, abs=0.2)

    typed = (f"{','.join(map(str, e.end_ras_mm))}:{e.length_mm}:{e.diameter_mm}" for e in (lesion, stent))
    _, expected = command_line(heart.narrowed, "--lesion", next(typed), "--sized-stent", next(typed))
    assert_same(json.loads(states[-1])["flow"], expected["flow"])

    user.save_and_reopen(tmp_path / "read.mrb")
    assert not user.out_of_date
    for before, title in zip(states[-2::-1], ("stent", "stent", "lesion", "lesion"), strict=True):
        assert undo.button.text == f"Undo {title}"
        user.press(undo)
        assert_same(json.loads(case().stored.json)["flow"], json.loads(before)["flow"])
    assert not undo.button.enabled


def test_a_dismissal_needs_its_reason_and_can_be_restored(user, heart):
    treating = user.results.treating
    user.evaluate(prediction=scene.load_label_map(heart.narrowed, "narrowed"))
    listed = user.findings
    user.click_finding(0)
    user.press(treating.dismiss)
    assert user.status.startswith("Give a reason")
    QTest.keyClicks(unwrap(treating.reason), "Adjacent motion")  # A, D, J and P are keys of the panel too
    user.press(treating.dismiss)
    assert user.lists_first("Dismissed stenosis", "RCA")
    assert "“Adjacent motion”" in user.results.findings.detail.label.text
    user.press(treating.take_back)
    assert user.findings == listed


def test_a_moved_ostium_and_a_name_are_each_one_step(user, heart):
    user.evaluate(prediction=scene.load_label_map(heart.reference, "tree"))
    before, points, undo = case().stored.json, scene.named("Coronary ostia and names"), user.panel.evaluating.undo
    points.SetNthControlPointPositionWorld(points.GetControlPointIndexByLabel("Right ostium"), heart.site)
    user.pause()
    points.AddControlPoint(heart.phantom.vessels[4].points_ras_mm[40], "Branch: ramus")
    user.pause()
    user.evaluate()
    assert undo.button.text == "Undo name"
    user.press(undo)
    assert (case().result.settings.branch_names, undo.button.text) == ((), "Undo ostium")
    assert case().result.settings.right_ostium_ras_mm == tuple(heart.site)
    user.press(undo)
    assert (case().stored.json, undo.button.enabled) == (before, False)


def test_a_mend_of_scene_format_2_can_still_be_undone(user, heart):
    user.evaluate(prediction=scene.load_segmentation(heart.cut, "cut"))
    user.press(user.results.correcting.mend_all)
    user.press(user.results.treating.apply)
    stored = case().stored
    stored.set_value("mends", [{"voxels": each["added"], "guessed": each["guessed"]} for each in stored.value("steps")])
    stored.node.UnsetParameter("steps")
    user.press(user.panel.evaluating.undo)
    assert (len(case().result.breaks), case().settings.guessed_ras_mm) == (1, ())


def test_a_click_on_the_tree_opens_that_vessel_and_pins_its_ffr_while_the_worker_is_busy(desktop, user, heart):
    from Testing.slicer_module.harness import tasks

    user.evaluate(prediction=scene.load_label_map(heart.narrowed, "narrowed"))
    line, view = case().result.centrelines.prediction, desktop.views["3D"]
    node = line.main_paths["RCA"][90]
    user.panel.logic.work.start("Testing", tasks.endless, pytest.fail)
    view.renderer.SetWorldPoint(*line.points_ras_mm[node], 1)
    view.renderer.WorldToDisplay()
    view.interactor.SetEventPosition(*np.rint(view.renderer.GetDisplayPoint()[:2]).astype(int))
    user.panel.navigating.pointing.click_in_3d(view.interactor)
    user.pause()
    assert scene.named("Straightened RCA")
    assert float(scene.named("Pinned FFR").GetNthControlPointLabel(0)) == pytest.approx(line.ffr[node], abs=0.011)
    assert np.linalg.norm(scene.view_centres()[0] - line.points_ras_mm[node]) < 2
    before = scene.view_centres()[0]
    user.window.activateWindow()
    user.pause()
    QTest.keyClick(unwrap(user.results.findings.list), Qt.Key_D, Qt.ShiftModifier)
    assert np.linalg.norm(scene.view_centres()[0] - before) == pytest.approx(5, abs=0.5)
    user.press(user.panel.progress.cancel)


def test_two_clicks_on_a_cta_trace_an_artery_and_a_third_adds_a_branch(user, heart):
    matrix, cta = scene.rigid(20, (5, 6, 7)), scene.load_volume(heart.cta, "CTA")
    scene.put_under(matrix, cta)
    user.pause()
    assert cta.GetDisplayNode().GetWindowLevelMin() == -250
    user.press(user.panel.evaluating.trace)
    lad, lcx = (each.points_ras_mm[each.sample_at(0.7)] for each in heart.phantom.vessels[1:3])
    for point in (heart.phantom.ostia_ras_mm["left"], lad, lcx):
        scene.named("Points to trace").AddControlPointWorld((matrix @ [*point, 1])[:3])
    user.pause()
    user.wait()
    user.press(user.panel.progress.done)

    def away_mm():
        return [
            np.linalg.norm(case().result.centrelines.prediction.points_ras_mm - e, axis=1).min() for e in (lad, lcx)
        ]

    assert max(away_mm()) < 3
    user.press(user.panel.evaluating.undo)
    assert away_mm()[0] < 3 < 10 < away_mm()[1]
