import shutil
from functools import partial
from pathlib import Path

import pytest
import slicer
from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.cohort.pairing import Pair
from CoronaryTopologyLib.cohort.runner import run_pairs
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from Testing.slicer_module.harness import scene, tasks
from Testing.slicer_module.harness.batch import read_cases, run_batch
from Testing.slicer_module.harness.user import User, workers


def folder_of(folder, **files):
    folder.mkdir()
    for name, path in files.items():
        shutil.copy(path, folder / f"{name}{''.join(path.suffixes)}")
    return folder


def test_one_bad_case_is_recorded_and_the_table_is_the_cohort_commands(heart, tmp_path):
    predictions = folder_of(tmp_path / "predictions", a=heart.cut, b=heart.cut, c=heart.narrowed)
    references = folder_of(tmp_path / "references", **dict.fromkeys("abcd", heart.reference))
    (predictions / "b.nii.gz").write_text("not an image")
    arguments = [str(predictions), "--references", str(references), "--delta", "2", "--sweep", "--out"]
    assert run_batch(*arguments, tmp_path / "slicer", "--jobs", "2") == 1
    rows = read_cases(tmp_path / "slicer")
    assert {case: row["status"] for case, row in rows.items()} == {"a": "ok", "b": "error", "c": "ok", "d": "missing"}
    assert (tmp_path / "slicer" / "summary.html").is_file()
    assert CliRunner().invoke(app, ["cohort", *arguments, str(tmp_path / "command")]).exit_code == 1
    assert (tmp_path / "slicer" / "cases.csv").read_bytes() == (tmp_path / "command" / "cases.csv").read_bytes()


def test_ctas_are_segmented_first_and_each_case_gets_a_scene(desktop, heart, tmp_path, capsys):
    ctas = folder_of(tmp_path / "ctas", good=heart.cta, swapped=heart.reference)
    for path in ctas.iterdir():
        path.rename(path.with_name(path.name.replace(".nii", ".img.nii")))
    references = folder_of(tmp_path / "references", good=heart.reference, swapped=heart.reference)
    out = tmp_path / "out"
    options = ["--checkpoint", PHANTOM_CHECKPOINT, "--save-scenes", "--flow-model", "physiological", "--out", out]
    assert run_batch(ctas, "--references", references, *options) == 1
    rows = read_cases(out)
    assert "looks like a mask" in rows["swapped"]["message"]
    assert min(float(rows["good"][each]) for each in ("dice", "ct_agreement")) > 0.6
    assert "unfit for patients" in (out / "summary.html").read_text(encoding="utf-8")

    assert "Tracing the arteries" not in capsys.readouterr().out  # the scene took the result that scoring kept
    made = [out / "masks" / "good.nii.gz", *(out / "results" / "good").iterdir()]
    times = [each.stat().st_mtime_ns for each in made]
    assert run_batch(ctas, "--references", references, *options) == 1
    assert ([each.stat().st_mtime_ns for each in made], read_cases(out)) == (times, rows)

    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(out / "results" / "good" / "scene.mrb"))
    assert scene.named("Coronary: Centreline by FFR").GetDisplayVisibility()  # before the module is ever opened
    user = User(desktop.module)
    assert not user.out_of_date
    assert user.panel.inputs.cta.currentNode().GetName() == "good.img"
    assert user.panel.advanced.choices["flow_model"].box.currentText == "physiological"
    (dice,) = user.read(user.results.metrics)["Dice"].values()
    assert float(dice) == pytest.approx(float(rows["good"]["dice"]), abs=1e-3)
    user.leave()


def test_jobs_run_side_by_side_and_a_dead_worker_costs_one_case():
    from CoronaryTopologyUI.batch.pool import in_workers

    pairs = [Pair(case, Path(case), Path("one reference")) for case in "abcd"]
    outcomes = run_pairs(pairs, tasks.fatal_for_b, executor=partial(in_workers, jobs=2))
    assert [each.status for each in outcomes] == ["ok", "error", "ok", "ok"]
    assert "The process died" in outcomes[1].message
    assert len(workers()) <= 2  # at most the shared one, with its launcher


def test_a_scene_that_cannot_be_saved_makes_its_case_an_error(heart, tmp_path):
    (tmp_path / "results" / "cut" / "scene.mrb").mkdir(parents=True)
    assert run_batch(heart.cut, "--save-scenes", "--out", tmp_path) == 1
    assert "has no scene" in read_cases(tmp_path)["cut"]["message"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--", "--help"], 0, "--save-scenes"),
        (["no such folder"], 2, "required: --out"),
        (["no such folder", "--out", "unused"], 2, "no such folder does not exist"),
        ([".", "--out", "unused", "--jobs", "-2"], 2, "not a number of processes"),
        ([".", "--out", "unused", "--delta", "99"], 2, "delta is 99"),
    ],
)
def test_it_always_exits_with_a_code(capsys, arguments, code, message):
    assert run_batch(*arguments) == code
    assert message in "".join(capsys.readouterr())


def test_an_unexpected_error_still_exits(monkeypatch, capsys):
    monkeypatch.setattr("CoronaryTopologyUI.batch.command.main", lambda arguments: 1 / 0)
    assert run_batch() == 3
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_it_installs_nothing_unless_told_to(monkeypatch, capsys, heart, tmp_path):
    monkeypatch.setattr("CoronaryTopologyUI.install._installed_version", lambda name: None)
    assert run_batch(heart.cut, "--out", tmp_path) == 2
    assert "Run again with --install" in capsys.readouterr().err
