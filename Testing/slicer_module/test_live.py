"""The results follow the user's edits by themselves."""

import gc
import json
import os
import platform
import signal

import psutil
import pytest
import slicer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMainWindow, QWidget

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.evaluation.result_json import to_json
from Testing.cases import assert_same, findings_of
from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.pythonqt import wrap
from Testing.slicer_module.harness.user import User, workers


@pytest.fixture
def paint(live_user, heart):
    """With the cut tree evaluated against the whole one; paints the prediction to cover one of the heart's masks."""
    masks = {name: scene.load_label_map(getattr(heart, name), name) for name in ("cut", "narrowed", "reference")}
    prediction = scene.load_segmentation(heart.cut, "prediction")
    live_user.evaluate(prediction=prediction, reference=masks["reference"])
    return lambda name: scene.paint(prediction, *prediction.GetSegmentation().GetSegmentIDs(), masks[name])


def stored():
    from CoronaryTopologyUI.scene.case import SceneCase

    return SceneCase.now().stored


def test_a_stroke_renews_the_markers_and_the_sentence_with_a_fresh_evaluations_numbers(live_user, heart, paint):
    worker, sentence, centres = workers(), live_user.results.headline.text, scene.view_centres()
    paint("narrowed")
    live_user.wait_until(lambda: live_user.panel.evaluating.evaluate.button.text == "Updating…")
    assert live_user.panel.evaluating.evaluate.button.enabled
    assert not live_user.sees(live_user.panel.progress.bar)
    live_user.wait()
    assert not live_user.out_of_date
    assert scene.named("Coronary breaks") is None
    assert live_user.results.headline.text != sentence
    fresh = json.loads(to_json(evaluate(read_mask(heart.narrowed), read_mask(heart.reference))))
    assert_same(findings_of(json.loads(stored().json)), findings_of(fresh))
    assert workers() == worker
    assert (scene.view_centres() == centres).all()


def test_the_worker_traces_only_what_has_changed(heart, monkeypatch):
    from CoronaryTopologyUI.child import memory, tasks
    from CoronaryTopologyUI.child.packed import Packed
    from CoronaryTopologyUI.child.snapshot import Snapshot

    from CoronaryTopologyLib import Settings
    from CoronaryTopologyLib.evaluation import traced

    def run(name, **settings):
        masks = {"prediction": name, "reference": "reference"}
        packed = {role: Packed.of(Snapshot.of_mask(heart.masks[each], each)) for role, each in masks.items()}
        return tasks.evaluate(packed, Settings(**settings), progress=lambda *_: None).json

    names, trace = [], traced.trace
    monkeypatch.setattr(traced, "trace", lambda shape: names.append(shape.mask.name) or trace(shape))
    run("cut")
    run("cut", delta=2)
    renewed = run("narrowed")
    assert sorted(names) == ["cut", "narrowed", "reference"]
    memory.forget()
    assert run("narrowed") == renewed
    assert len(names) == 5
    memory.forget()


def test_a_newer_edit_supersedes_a_running_one_and_nothing_waits_for_it(live_user, paint):
    work, interpreter = live_user.panel.logic.work, int(workers()[-1])
    os.kill(interpreter, signal.SIGSTOP)
    try:
        paint("narrowed")
        live_user.wait_until(lambda: work.renewing)
        paint("reference")
        live_user.pause()
    finally:
        os.kill(interpreter, signal.SIGCONT)
    dice = set()
    live_user.wait_until(lambda: dice.add(stored().result.metrics.dice) or not work.renewing)
    assert max(dice) == 1
    assert len(dice) <= 2  # the cut tree's and the whole one's; the narrowed one was never shown
    assert not live_user.out_of_date


def test_nothing_renews_until_the_mouse_is_up_or_while_the_switch_is_off(live_user, paint):
    work, view = live_user.panel.logic.work, QWidget()
    view.show()
    QTest.mousePress(view.windowHandle(), Qt.LeftButton)
    paint("reference")
    live_user.pause()
    assert not work.renewing
    assert stored().result.breaks
    QTest.mouseRelease(view.windowHandle(), Qt.LeftButton)
    live_user.wait_until(lambda: not stored().result.breaks)

    live_user.toggle(live_user.panel.evaluating.live)
    paint("cut")
    assert live_user.out_of_date
    assert not work.renewing
    live_user.toggle(live_user.panel.evaluating.live)
    live_user.wait()
    assert stored().result.breaks


def test_another_reference_or_an_opened_scene_replaces_no_result(live_user, paint, tmp_path):
    before = stored().json
    live_user.choose_masks(reference=scene.named("narrowed"))
    assert live_user.out_of_date
    live_user.save_and_reopen(tmp_path / "case.mrb")
    assert live_user.out_of_date
    assert stored().json == before


def test_a_worker_that_dies_is_explained_and_the_next_stroke_starts_another(live_user, paint):
    os.kill(interpreter := int(workers()[-1]), signal.SIGSTOP)
    paint("narrowed")
    live_user.wait_until(lambda: live_user.panel.logic.work.renewing)
    os.kill(interpreter, signal.SIGKILL)
    live_user.wait()
    assert "The process died" in live_user.status
    assert live_user.out_of_date
    assert workers() == []
    paint("reference")
    live_user.wait_until(lambda: not stored().result.breaks)
    assert live_user.status == ""


def test_in_segment_editor_the_sentence_stands_under_the_views(desktop, heart, monkeypatch):
    window = QMainWindow()
    window.show()
    monkeypatch.setattr(slicer.util, "mainWindow", lambda: wrap(window))
    user = User(desktop.module, live=True)
    banner, prediction = user.panel.banner, scene.load_segmentation(heart.cut, "prediction")
    user.evaluate(prediction=prediction)
    assert not user.sees(banner.widget)
    user.module_widget.exit()
    slicer.util.selectModule("SegmentEditor")
    user.pause()
    assert user.sees(banner.widget)
    assert "gap" in user.results.headline.text.split(". ")[0] in banner.headline.text
    scene.paint(prediction, *prediction.GetSegmentation().GetSegmentIDs(), scene.load_label_map(heart.reference, "all"))
    user.wait_until(lambda: not stored().result.breaks)
    sentence = banner.headline.text
    slicer.util.selectModule("Data")
    user.pause()
    assert not user.sees(banner.widget)
    user.module_widget.enter()
    assert sentence.startswith(user.results.headline.text.split(". ")[0])
    user.leave()


def test_closing_the_scene_lets_go_of_every_volume(user, heart):
    from CoronaryTopologyUI.child.snapshot import Snapshot

    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    user.press(user.panel.segmenting.segment, wait=False)
    slicer.mrmlScene.Clear()
    user.pause()
    gc.collect()
    assert [each.name for each in gc.get_objects() if type(each) is Snapshot] == []


def test_closing_the_scene_empties_the_worker(user):
    from Testing.slicer_module.harness import tasks

    user.panel.logic.work.run("Testing", tasks.hoarding)
    interpreter = psutil.Process(int(workers()[-1]))
    full = interpreter.memory_info().rss
    slicer.mrmlScene.Clear()
    user.wait_until(lambda: interpreter.memory_info().rss < full - 0.9 * tasks.HOARD_BYTES)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="this is about glibc's heap")
def test_closing_the_scene_returns_freed_memory_to_the_system(user):
    blocks = [b"x" * 100_000 for _ in range(2000)]
    del blocks[::2]  # those that stay keep the heap from shrinking by itself
    full = psutil.Process().memory_info().rss
    slicer.mrmlScene.Clear()
    user.pause()
    assert psutil.Process().memory_info().rss < full - 80e6
