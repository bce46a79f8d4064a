import pytest
import slicer
from PySide6.QtCore import QTimer

from Testing.slicer_module.harness import scene, tasks
from Testing.slicer_module.harness.user import workers


def start(user, task):
    user.panel.logic.work.start("Testing", task, pytest.fail)


def test_the_panel_stays_alive_and_reports_while_it_evaluates(user, heart):
    user.choose_masks(prediction=scene.load_label_map(heart.cut, "cut"))
    seen, timer = [], QTimer(interval=10)
    timer.timeout.connect(lambda: seen.append(user.panel.evaluating.evaluate.button.toolTip))
    timer.start()
    user.evaluate()
    timer.stop()
    assert seen.count("Waiting for the work in progress.") > 2
    assert "Solving the flow" in user.panel.progress.log.plainText


@pytest.mark.parametrize("how", ["cancel", "close the scene", "quit"])
def test_stopping_leaves_no_process_and_no_file(desktop, user, how):
    start(user, tasks.endless)
    user.wait_until(lambda: user.panel.progress.bar.value == 40)
    assert user.status.split()[1] in workers()
    assert len(workers()) == 2  # the launcher and the interpreter
    {
        "cancel": lambda: user.press(user.panel.progress.cancel),
        "close the scene": slicer.mrmlScene.Clear,
        "quit": user.module_widget.cleanup,
    }[how]()
    assert workers() == []
    assert list(desktop.temporary_folder.iterdir()) == []


def test_cancelling_at_once_keeps_the_earlier_result(user, heart):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    nodes, findings = scene.node_ids(), user.findings
    user.press(user.panel.evaluating.evaluate, wait=False)
    user.press(user.panel.progress.cancel)
    assert (user.status, workers()) == ("Cancelled.", [])
    assert (scene.node_ids(), user.findings) == (nodes, findings)


@pytest.mark.parametrize(
    ("task", "message"),
    [(tasks.killed, "lack of memory"), (tasks.greedy, "ran out of memory"), (tasks.buggy, "KeyError: 'a slip'")],
)
def test_a_failure_is_explained_and_leaves_the_scene_whole(user, task, message):
    nodes = scene.node_ids()
    start(user, task)
    user.wait()
    assert message in user.status
    assert (scene.node_ids(), workers()) == (nodes, [])
    assert user.panel.phantom.button.enabled


def test_the_log_has_the_childs_own_output(user):
    start(user, tasks.buggy)
    user.wait()
    lines = user.panel.progress.log.plainText.splitlines()
    assert lines[1:4] == ["half a line, caf�", "Halfway", "Traceback (most recent call last):"]


def test_an_input_deleted_meanwhile_drops_the_outcome(user, heart):
    user.choose_masks(prediction=(node := scene.load_label_map(heart.cut, "cut")))
    user.press(user.panel.evaluating.evaluate, wait=False)
    slicer.mrmlScene.RemoveNode(node)
    user.wait()
    assert "was deleted" in user.status
    assert not user.sees(user.results.widget)


def test_a_missing_interpreter_is_explained(user, monkeypatch, tmp_path):
    from CoronaryTopologyUI.worker import Worker

    Worker.stop_shared()
    monkeypatch.setenv("PATH", str(tmp_path))
    user.press(user.panel.phantom)
    assert "PythonSlicer did not start" in user.status
