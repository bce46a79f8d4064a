import os
import re
import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.cohort.pairing import pair_cases
from CoronaryTopologyLib.segmentation.backbones import build_network
from Testing.training.cases import curves, recipe_for, write_cases
from training import fit
from training.data.dataset import prepare
from training.loop import pretrained
from training.loop.best_epoch import LEAST_LEARNT_DICE
from training.studies import checks, job, trial
from training.study import app

SETTINGS = """
data = "cases.csv"
backbones = ["small"]
losses = ["baseline", "soft-bcs"]
seeds = [4]
[training]
epochs = 1
patch_size = 16
patches_per_case = 8
[slurm]
time = 60
partition = "gpu"
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Its runs are too short to learn, so any baseline counts as learnt, and one step stands for a few."""
    write_cases(tmp_path)
    monkeypatch.setattr(job, "LEAST_LEARNT_DICE", 0)
    monkeypatch.setattr(trial, "PATIENCE_S", 1e-9)

    def run(*options, settings=SETTINGS, exit_code=0):
        (tmp_path / "study.toml").write_text(settings)
        arguments = [str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


@pytest.fixture
def trained(monkeypatch):
    """The runs that were trained: in this process, to spare the start of another."""
    folders = []

    def call(command):
        folders.append(Path(command[-1]).parent.name)
        return CliRunner().invoke(fit.app, command[3:], catch_exceptions=False).exit_code

    monkeypatch.setattr(job, "subprocess", SimpleNamespace(call=call))
    return folders


def test_a_dry_run_shows_the_plan_and_writes_nothing(study, tmp_path):
    output = study("--dry-run")
    assert "2 runs on cases.csv: 2 train, 1 val, 1 test" in output
    assert output.count("to train") == 2
    assert re.search(r"needs about \d+ MB.*\n.*take about \d+ (s|min) in all", output)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_study_runs_through_submitit_and_is_laid_out_for_cohort(study, tmp_path):
    study("--executor", "local", settings=SETTINGS + "[baseline]\npatches_per_case = 200")
    out = tmp_path / "out"
    pairs = pair_cases(out, out / "references").pairs
    assert [str(pair) for pair in pairs] == ["c3 (small, baseline, seed 4)", "c3 (small, soft-bcs, seed 4)"]
    label = read_mask(tmp_path / "3.label.nii.gz")
    assert np.array_equal(read_mask(pairs[0].reference).voxels.keys, label.voxels.keys)
    assert np.array_equal(read_mask(pairs[1].prediction).stored.affine, label.stored.affine)
    baseline, fine_tune = (curves(out / "runs" / "small" / loss / "seed-4") for loss in ("baseline", "soft-bcs"))
    assert fine_tune[0]["val_dice"] == baseline[0]["val_dice"]
    assert len(list((out / "logs").glob("*log.out"))) == 2


def test_what_is_done_is_skipped_and_never_silently_stale(study, trained, tmp_path):
    study()
    pairs = pair_cases(tmp_path / "out", tmp_path / "out" / "references").pairs
    assert [str(pair) for pair in pairs] == ["c3 (small, baseline, seed 4)", "c3 (small, soft-bcs, seed 4)"]
    first, second = sorted((tmp_path / "out" / "predictions").rglob("*.nii.gz"))
    written = first.stat().st_mtime_ns
    second.unlink()
    assert "to predict" in study()
    assert trained == ["baseline", "soft-bcs"]
    assert second.exists()

    second.write_text("from the weights of epoch 1")
    study(settings=SETTINGS + "[fine-tune]\nepochs = 2")
    assert trained[2:] == ["soft-bcs"]
    assert read_mask(second).stored.shape == (44, 40, 30)
    assert first.stat().st_mtime_ns == written
    assert "already started from it" in study(settings=SETTINGS + "[baseline]\nepochs = 2", exit_code=2)
    assert "batch_size was 4" in study(settings=SETTINGS + "[baseline]\nbatch_size = 2", exit_code=2)


def test_a_failed_baseline_costs_only_its_own_fine_tunes(study, monkeypatch):
    def call(command):
        started.append(Path(command[-1]).relative_to(Path(command[-1]).parents[1]).as_posix())
        return 1 if "--seed=3" in command else CliRunner().invoke(fit.app, command[3:]).exit_code

    started = []
    monkeypatch.setattr(job, "subprocess", SimpleNamespace(call=call))
    output = study(settings=SETTINGS.replace("[4]", "[3, 4]"), exit_code=1)
    assert started == ["baseline/seed-3", "baseline/seed-4", "soft-bcs/seed-4"]
    assert "tries them again: small/baseline/seed-3, small/soft-bcs/seed-3." in output


def test_a_baseline_that_has_learnt_nothing_is_not_fine_tuned(study, trained, monkeypatch):
    monkeypatch.setattr(job, "LEAST_LEARNT_DICE", LEAST_LEARNT_DICE)
    output = study(settings=SETTINGS + "[baseline]\nlearning_rate = 1e-9", exit_code=1)
    assert trained == ["baseline"]
    assert "small/soft-bcs/seed-4 failed. The baseline has learnt nothing" in output


@pytest.mark.parametrize("options", [["--dry-run"], []])
def test_a_bad_study_is_refused_with_every_cause_before_any_work(study, trained, tmp_path, monkeypatch, options):
    def unreachable(*_, **__):
        raise pretrained.HTTPError("no route")

    monkeypatch.setattr(pretrained.huggingface_hub, "get_hf_file_metadata", unreachable)
    monkeypatch.setattr(checks, "gpu_count", lambda: 2)
    (tmp_path / "ImageCAS").mkdir()
    for number, kind in product(range(1, 1001), ("img", "label")):
        (tmp_path / "ImageCAS" / f"{number}.{kind}.nii.gz").write_text("<html>" * (number > 994))
    settings = 'data = "ImageCAS"\nbackbones = ["ct-fm", "swinunetr"]\n[training]\ndevices = 4\n'
    settings += '[backbone.ct-fm]\nweights = "hf:nobody/nothing/model.pt"\n[backbone.swinunetr]\nweights = "no.pt"'
    output = study(*options, settings=settings, exit_code=2)
    causes = ["empty, as after a failed download (1,988 of 2,000)", "995.img.nii.gz is truncated", "with 2 more files"]
    causes += ["Cannot download hf:nobody/nothing/model.pt (no route)", "no.pt do not exist", "has 2 GPUs"]
    assert [cause for cause in causes if cause not in output] == []
    assert not trained
    assert not (tmp_path / "out").exists()


def test_devices_are_held_to_the_gpus_that_the_runs_will_get(tmp_path, monkeypatch):
    recipes = [recipe_for(tmp_path / "cases.csv", devices=devices) for devices in (1, 2)]
    monkeypatch.setattr(checks, "gpu_count", lambda: 0)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "has 0 GPUs" in checks.device_problems(recipes, None)[0]
    assert "[slurm] is 1" in checks.device_problems(recipes, {"gpus_per_node": "a100:1"})[0]
    assert checks.device_problems(recipes[:1], None) == checks.device_problems(recipes, {"gpus_per_node": 2}) == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert checks.device_problems(recipes, None) == []


def test_what_only_real_steps_or_a_whole_reading_show_is_refused_too(study, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(trial, "PATIENCE_S", 1)
        patched.setattr(checks.shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
        output = study("--dry-run", settings=SETTINGS + "[fine-tune]\nlearning_rate = 1e30", exit_code=2)
    assert "small: In its first steps the network's output is not finite" in output
    assert "which has 1 MB free" in output
    image = tmp_path / "3.img.nii.gz"
    image.write_bytes(image.read_bytes()[:-2000])
    assert "3.img.nii.gz is truncated" in study("--dry-run", exit_code=2)


def test_the_time_counts_every_step_window_and_epoch(tmp_path, monkeypatch):
    recipe = recipe_for(write_cases(tmp_path), epochs=3, devices=2)
    case = prepare(recipe).cases["train"][0]  # it fits one window
    times = iter([100, 10, 1])  # of a step, a window, and scoring a case
    monkeypatch.setattr(trial, "_seconds", lambda *_, **__: next(times))
    counts = {"train": 7, "val": 3, "test": 5}
    seconds = trial.run_seconds(build_network("small"), recipe, case, counts, torch.device("cpu"))
    assert seconds == 3 * (7 * 100 + 2 * (10 + 1)) + 5 * 10


def test_a_study_needs_test_cases(study, tmp_path):
    write_cases(tmp_path, ["train", "val"])
    assert "test_fraction" in study(exit_code=2)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins for Slurm are shell scripts")
def test_on_slurm_a_fine_tune_waits_for_its_baseline_and_nothing_is_queued_twice(study, tmp_path, monkeypatch):
    queue = tmp_path / "queue"
    scripts = {
        "sbatch": f"n=$(($(wc -l < {queue}) + 100)); "
        f'echo $n $(sed -n "s/.*--job-name=//p" "$1") >> {queue}; echo Submitted batch job $n',
        "squeue": f"cat {queue}",
        "srun": "",
    }
    (tmp_path / "bin").mkdir()
    queue.touch()
    for name, script in scripts.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    assert "partion" in study("--executor", "slurm", settings=SETTINGS + 'partion = "a"', exit_code=2)
    for _ in range(2):
        assert "small/soft-bcs/seed-4 is Slurm's job 101" in study("--executor", "slurm")
    baseline, fine_tune = (path.read_text() for path in sorted((tmp_path / "out" / "logs").glob("1*_submission.sh")))
    assert "--partition=gpu" in baseline
    assert "--dependency" not in baseline
    assert "--dependency=afterok:100" in fine_tune


@pytest.mark.slow
def test_the_shipped_phantom_study_learns_and_each_topology_term_falls(tmp_path):
    assert CliRunner().invoke(app, ["phantom", "--out", str(tmp_path)], catch_exceptions=False).exit_code == 0
    pairs = pair_cases(tmp_path, tmp_path / "references").pairs
    assert len(pairs) == 4 * 2 * 10
    for pair in pairs:
        prediction, reference = read_mask(pair.prediction).voxels, read_mask(pair.reference).voxels
        assert 2 * prediction.contains(reference.keys).sum() / (len(prediction) + len(reference)) > 0.75
    for loss in ("cldice", "soft-bcs", "skeleton-recall"):
        seeds = [curves(folder) for folder in (tmp_path / "runs" / "small" / loss).iterdir()]
        for term, first in (("val_topology_term", 0), ("train_topology_term", 1)):
            assert 0 < np.mean([rows[-1][term] for rows in seeds]) < np.mean([rows[first][term] for rows in seeds])
