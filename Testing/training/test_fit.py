import multiprocessing
import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT, read_checkpoint_info
from CoronaryTopologyLib.segmentation.resampling import resample
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from Testing.training.cases import arguments, curves, fit, recipe_for, run_module, stored, write_cases
from training.data import cache, phantoms
from training.data.cache import CachedCase
from training.data.dataset import prepare
from training.fit import app
from training.loop import module
from training.loop.best_epoch import best_epoch
from training.loop.validation import tree_scores
from training.metrics import TopologyMetric


@pytest.fixture
def listed(tmp_path):
    return write_cases(tmp_path / "data")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run é"


def script_dice(monkeypatch, values):
    values = iter(values)
    monkeypatch.setattr(module, "validate", lambda *_: {"val_dice": next(values), "val_bcs": None})


@pytest.mark.slow
def test_the_two_stages_on_phantoms_as_the_manual_types_them(tmp_path):
    for options in ("baseline --epochs 1 --out A", "soft-bcs --init A/best.safetensors --epochs 1 --out B"):
        output = run_module("training.fit", *f"--data phantom --backbone small --loss {options}".split(), cwd=tmp_path)
    before, after = curves(tmp_path / "B")
    assert before["val_dice"] == curves(tmp_path / "A")[0]["val_dice"] > 0.6
    assert 0 < after["val_topology_term"] < before["val_topology_term"]
    assert after["junctions_per_batch"] > 1
    assert after["val_bcs"] > 0.5
    assert "unfit for patients" in output
    assert read_checkpoint_info(tmp_path / "B" / "best.safetensors").phantom_only


def test_a_fine_tune_on_phantoms_meets_junctions_and_is_labelled_unfit(out, monkeypatch):
    def only_round_the_left_main(*arguments, **options):
        heart = make_phantom(*arguments, **options)
        grid = heart.mask.grid
        corner = np.maximum(0, grid.to_index(heart.junctions_ras_mm[0]) - 40).astype(int)
        box = tuple(slice(first, first + 80) for first in corner)
        cta, label = heart.cta.values[box], heart.mask.to_array()[box]
        return SimpleNamespace(cta=Image.from_array(cta, grid.affine), mask=Mask.from_array(label, grid.affine))

    monkeypatch.setattr(phantoms, "SPACING_MM", 1.0)
    monkeypatch.setattr(phantoms, "make_phantom", only_round_the_left_main)
    monkeypatch.setattr(cache, "vesselness", np.zeros_like)  # slow, and a fine-tune does not use it
    output = fit("phantom:3", out, loss="soft-bcs", init=PHANTOM_CHECKPOINT, patch_size=32)
    before, after = curves(out)
    assert before["val_dice"] > 0.6
    assert after["junctions_per_batch"] > 0
    assert after["val_bcs"] > 0.5
    assert after["val_breaks"] < 3
    assert "unfit for patients" in output
    assert read_checkpoint_info(out / "best.safetensors").phantom_only


def test_a_run_keeps_its_settings_curves_and_checkpoint_and_reads_no_test_case(listed, out, monkeypatch):
    read, array = set(), CachedCase.array
    monkeypatch.setattr(CachedCase, "array", lambda self, name: read.add(self.case.name) or array(self, name))
    fit(listed, out, epochs=2, seed=3)
    assert read == {"c0", "c1", "c2"}
    assert stored(out, "settings")["cases"] == {"train": ["c0", "c1"], "val": ["c2"], "test": ["c3"]}
    assert stored(out, "settings")["settings"]["vesselness_weight"] == 0.35
    info = read_checkpoint_info(out / "best.safetensors")
    assert (info.seed, info.loss, info.phantom_only) == (3, "baseline", False)
    assert info.trained_on == "cases.csv (2 training and 1 validation cases)"
    board = EventAccumulator(str(out / "tensorboard")).Reload()
    logged = [event.value for event in board.Scalars("epoch/val_dice")]
    assert logged == pytest.approx([row["val_dice"] for row in curves(out)])
    assert len(board.Scalars("step/junctions_per_batch")) == 8
    assert curves(out)[1]["train_vesselness_term"] < curves(out)[0]["train_vesselness_term"]


@pytest.mark.parametrize("loss", ["cldice", "soft-bcs", "skeleton-recall", "weakest-link"])
def test_each_topology_term_alone_trains_the_network_in_mixed_precision(listed, out, loss):
    alone = {"dice_weight": 0, "ce_weight": 0, "topology_weight": 1, "learning_rate": 0.01}
    fit(listed, out, loss=loss, epochs=3, precision="bf16-mixed", **alone)
    terms = [row["train_topology_term"] for row in curves(out)]
    assert 0 < terms[-1] < terms[0]


@pytest.mark.parametrize("stop", ["kill", pytest.param("terminate", marks=pytest.mark.slow)])
def test_a_killed_run_goes_on_from_its_last_epoch_as_if_nothing_had_happened(listed, out, tmp_path, stop):
    def train_for_ever():
        torch.set_num_threads(1)  # a fork has none of the others
        app(arguments(listed, out, epochs=10_000, patience=10_000))

    process = multiprocessing.get_context("fork").Process(target=train_for_ever)  # a fork has torch loaded already
    process.start()
    while not (out / "last.ckpt").exists() and process.is_alive():
        time.sleep(0.05)
    getattr(process, stop)()
    process.join()
    assert process.exitcode != 0
    done = len(torch.load(out / "last.ckpt", weights_only=True)["history"])
    output = fit(listed, out, epochs=done + 2, workers=1)
    assert f"Epoch {done} of" not in output
    assert f"Epoch {done + 1} of" in output
    fit(listed, tmp_path / "whole", epochs=done + 2)
    for resumed, whole in zip(curves(out), curves(tmp_path / "whole"), strict=True):
        assert resumed == pytest.approx(whole, rel=1e-4)


@pytest.mark.slow
def test_two_processes_share_the_patches_and_the_validation(tmp_path, out):
    listed = write_cases(tmp_path / "data", ["train", "train", "val"])  # so one rank has no validation case
    frozen = {"learning_rate": 1e-12, "epochs": 2}
    output = run_module("training.fit", *arguments(listed, out, devices=2, **frozen), timeout=600)
    fit(listed, tmp_path / "alone", **frozen)
    assert output.count("Epoch 2 of 2") == 1
    assert torch.load(out / "last.ckpt", weights_only=True)["global_step"] == 4
    for shared, alone in zip(curves(out), curves(tmp_path / "alone"), strict=True):
        assert shared["train_loss"] == pytest.approx(alone["train_loss"], rel=1e-4)
    assert not list(out.glob(".partial*"))


def test_flat_epochs_halve_the_rate_then_stop_the_run_and_the_best_is_kept(listed, out, tmp_path, monkeypatch):
    quick = {"patches_per_case": 1, "patience": 12, "learning_rate": 0.01}
    script_dice(monkeypatch, [0.1, 0.5, *[0.5] * 12, 0.1, 0.5])
    fit(listed, out, epochs=7, **quick)
    fit(listed, out, epochs=50, **quick)
    assert [row["learning_rate"] for row in curves(out)] == [0.01] * 12 + [0.005] * 2
    assert stored(out, "outcome") == {"format": 1, "epochs": 14, "best_epoch": 2, "val_dice": 0.5}
    assert "is finished" in fit(listed, out, epochs=50, **quick)
    fit(listed, tmp_path / "two", epochs=2, **quick)
    kept, second = (load_file(folder / "best.safetensors") for folder in (out, tmp_path / "two"))
    assert all(torch.equal(kept[key], second[key]) for key in kept)


@pytest.mark.parametrize(
    ("by", "epochs", "best"),
    [
        ("dice", [(0.8, 0.5, 9), (0.79, 1.0, 0)], 1),
        ("bcs", [(0.8, 0.5, 0), (0.79, 0.9, 9), (0.8, 0.7, 0)], 2),
        ("breaks", [(0.8, 1.0, 5), (0.79, 0.5, 3), (0.795, 0.5, 3), (0.8, 1.0, 4)], 3),
        ("bcs", [(0.1, 1.0, 9), (0.8, 0.6, 9), (0.3, 1.0, 9)], 2),  # noise connects every stub
        ("breaks", [(0.8, 1.0, 6), (0.0, 0.0, 2), (0.81, None, None)], 1),  # an empty mask has two breaks
    ],
)
def test_the_best_epoch_by_each_score(by, epochs, best):
    keys = "epoch", "val_dice", "val_bcs", "val_breaks"
    history = [dict(zip(keys, (epoch, *values), strict=True)) for epoch, values in enumerate([(1, 1, 0), *epochs])]
    assert best_epoch(history, by)["epoch"] == best


def test_a_run_keeps_the_epoch_with_the_fewest_breaks(listed, out, monkeypatch):
    rows = iter([(0.8, 4), (0.79, 1), (0.8, 2)])
    monkeypatch.setattr(module, "validate", lambda *_: dict(zip(("val_dice", "val_breaks"), next(rows), strict=True)))
    output = fit(listed, out, epochs=3, patches_per_case=1, best_by="breaks")
    assert "breaks 1.0000 (best)" in output
    assert stored(out, "outcome")["best_epoch"] == 2
    assert "best_by was breaks and is now dice" in fit(listed, out, epochs=4, patches_per_case=1, exit_code=2)


def test_validation_gives_the_metrics_values(listed):
    case = prepare(recipe_for(listed, spacing_mm=0.6)).cases["val"][0]
    margin = case.array("label") - np.float32(0.5)
    margin[:, :, 24:28] = -1  # across both arms
    native = resample(margin, case.grid, case.stored.las) > 0
    batches = [torch.from_numpy(each)[None, None] for each in (native, case.label.to_array())]
    expected = {key: TopologyMetric(key, spacing_mm=(0.6, 0.6, 0.8))(*batches).item() for key in ("bcs", "breaks")}
    assert tree_scores(margin, case) == expected
    assert expected["breaks"] == 2


def test_a_fine_tune_never_hands_back_its_starting_weights(listed, out, monkeypatch):
    script_dice(monkeypatch, [0.9, 0.8])
    fit(listed, out, loss="soft-bcs", init=PHANTOM_CHECKPOINT)
    assert stored(out, "outcome")["best_epoch"] == 1
    assert "unfit for patients" in read_checkpoint_info(out / "best.safetensors").started_from


def test_a_loss_that_is_not_finite_stops_the_run_with_its_cause(listed, out, tmp_path):
    output = fit(listed, out, learning_rate=1e30, exit_code=2)
    assert "the network's output is not finite on patches of c" in output
    assert not (out / "best.safetensors").exists()

    case = prepare(recipe_for(listed)).cases["train"][1]
    np.save(case.path("vesselness"), case.array("vesselness") * np.nan)
    assert "the vesselness term is not finite on patches of c1" in fit(
        listed, out, cache=case.folder.parent, exit_code=2
    )


def test_a_folder_is_never_mixed_with_another_run(listed, out):
    fit(listed, out)
    best = (out / "best.safetensors").read_bytes()
    assert "seed was 0 and is now 1" in fit(listed, out, seed=1, exit_code=2)
    assert "the weights that it starts from changed" in fit(listed, out, init=PHANTOM_CHECKPOINT, exit_code=2)
    (out / "last.ckpt").write_bytes(b"not a checkpoint")
    assert "last.ckpt is damaged" in fit(listed, out, epochs=2, exit_code=2)
    (out / "last.ckpt").unlink()
    assert "cannot go on without last.ckpt" in fit(listed, out, epochs=2, exit_code=2)
    write_cases(listed.parent, ["train", "train", "val", "train"])
    assert "the cases or their split changed" in fit(listed, out, exit_code=2)
    (out / "settings.json").write_text('{"format": 2}')
    assert "newer release" in fit(listed, out, exit_code=2)
    assert (out / "best.safetensors").read_bytes() == best


def test_a_start_that_does_not_fit_is_refused_before_any_work(listed, out):
    assert "Set --backbone" in fit(listed, out, init=PHANTOM_CHECKPOINT, backbone="ct-fm", patch_size=32, exit_code=2)
    assert "--spacing-mm" in fit(listed, out, init=PHANTOM_CHECKPOINT, spacing_mm=0.5, exit_code=2)
    assert [path.name for path in out.parent.iterdir()] == ["data"]
