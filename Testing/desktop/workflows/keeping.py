"""Scenes that are saved, reopened and closed, and the batch script."""

import csv
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import slicer

from .. import views
from ..files import save_example
from .evaluating import assert_results_in_sight

ROOT = Path(__file__).resolve().parents[3]


def check_saving_and_reopening(user):
    user.evaluate_example()
    user.click_finding(0)
    user.open_tab("Details")
    user.press(user.results.details.plot)
    before, gaps = (user.results.headline.text, user.listed, user.case.stored.json), views.markers("breaks")
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "résultat 1.mrb"))
        assert slicer.util.saveScene(path)
        slicer.mrmlScene.Clear()
        user.screenshot("closed")
        assert not user.results.widget.visible
        slicer.util.loadScene(path)
    user.screenshot("reopened")
    assert (user.results.headline.text, user.listed, user.case.stored.json) == before
    assert not user.case.changes
    assert np.allclose(views.markers("breaks"), gaps)
    assert views.lit_share(views.THREE_D) > 0.05
    assert views.shows_green("Green")
    views.assert_the_legend_hides_no_curve()
    assert_results_in_sight(user)


def check_a_scene_of_the_first_release(user):
    slicer.util.loadScene(str(ROOT / "Testing" / "stored" / "scene-format-1.mrb"))
    user.screenshot("first-release")
    assert set(user.case.inputs) == {"prediction", "reference"}
    assert (user.case.settings.delta, user.case.result.metrics.betti0) == (2, 3)
    assert not user.case.changes
    assert "RCA" in user.listed[0]
    (gap,) = views.markers("breaks")
    user.press(user.panel.evaluating.evaluate)
    assert np.linalg.norm(views.markers("breaks") - gap) < 3


def check_a_scene_of_the_second_release(user):
    slicer.util.loadScene(str(ROOT / "Testing" / "stored" / "scene-format-2.mrb"))
    user.screenshot("second-release")
    assert not user.case.changes
    assert user.case.settings.guessed_ras_mm
    user.click_finding(0)
    assert_results_in_sight(user)


def check_exporting(user):
    user.evaluate_example()
    user.open_tab("Export")
    with TemporaryDirectory() as folder:
        user.press_and_pick(user.results.exports.report, folder)
        assert Path(folder, "result.json").read_text(encoding="utf-8").strip() == user.case.stored.json.strip()
        assert "RCA" in Path(folder, "report.html").read_text(encoding="utf-8")
        user.screenshot("exported")

        mask = Path(folder, "branches.nii.gz")
        before = mask.read_bytes()
        user.open_tab("Choose")
        user.press_and_pick(user.panel.inputs.rows["prediction"].open, mask)
        user.press(user.panel.evaluating.evaluate)
        user.open_tab("Export")
        with suppress(AssertionError):  # the work is meant to fail
            user.press_and_pick(user.results.exports.report, folder)
        user.screenshot("export-refused")
        assert "would overwrite the input" in user.panel.progress.status.text
        assert user.sees(user.panel.progress.status), "the refusal needs scrolling"
        assert mask.read_bytes() == before


def check_the_batch_script(user):
    with TemporaryDirectory() as folder:
        files, out = save_example(user, Path(folder)), Path(folder, "scores")
        script = ROOT / "CoronaryTopology" / "Scripts" / "batch.py"
        command = [
            *(user.options.slicer, "--no-splash", "--no-main-window", "--disable-settings", "--python-script", script),
            *("--", files["prediction"].parent, "--references", files["reference"].parent),
            *("--out", out, "--save-scenes"),
        ]
        ended = subprocess.run(command, env=slicer.util.startupEnvironment(), capture_output=True, timeout=600)
        said = (ended.stdout + ended.stderr).decode(errors="replace")
        assert ended.returncode == 0, said
        assert "Traceback" not in said, said
        assert "QProcess" not in said, said
        (row,) = csv.DictReader((out / "cases.csv").read_text(encoding="utf-8-sig").splitlines())
        assert (row["status"], float(row["betti0"])) == ("ok", 3)
        (scene,) = out.rglob("scene.mrb")
        slicer.util.loadScene(str(scene))
    user.screenshot("batch-scene")
    assert "RCA" in user.listed[0]
    views.assert_the_tree_is_framed(user.case.result)
    assert views.shows_green("Red")
    scroller = user.layouts.sliceWidget("Red").sliceController().sliceOffsetSlider()
    assert scroller.maximum - scroller.minimum > 50
