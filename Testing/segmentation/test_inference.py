from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation import pace
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import LoadedModel, segment
from CoronaryTopologyLib.segmentation.pace import in_words, passes_reported
from CoronaryTopologyLib.segmentation.windows import count_windows, vessel_margin
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from Testing.shared_data import ROOT


@pytest.fixture(scope="module")
def unseen():
    return make_phantom(2026, spacing_mm=0.7)


def slab(heart, thickness_mm):
    """The CTA and the label, cut to a slab that ends just above the left ostium."""
    grid = heart.mask.grid
    top = int(grid.to_index(heart.ostia_ras_mm["left"])[2] + 8 / grid.spacing_mm[2])
    levels = slice(top - round(thickness_mm / grid.spacing_mm[2]), top)
    return (
        Image.from_array(heart.cta.values[:, :, levels], grid.affine),
        Mask.from_array(heart.mask.to_array()[:, :, levels], grid.affine),
    )


def dice(first, second):
    return 2 * first.voxels.contains(second.voxels.keys).sum() / (len(first.voxels) + len(second.voxels))


def air():
    return Image.from_array(np.full((20, 20, 20), -1000), np.eye(4), name="air")


def test_the_shipped_checkpoint_finds_an_unseen_tree_up_to_its_ostia(unseen):
    mask = segment(replace(unseen.cta, notes=("From the reader.",)), PHANTOM_CHECKPOINT)
    positions = mask.grid.to_ras(mask.voxels.indices)
    assert dice(mask, unseen.mask) > 0.8
    assert all(np.linalg.norm(positions - ostium, axis=1).min() < 2 for ostium in unseen.ostia_ras_mm.values())
    assert mask.stored is unseen.cta.stored
    assert mask.notes[0] == "From the reader."
    assert "unfit for patients" in mask.notes[1]


def test_a_scan_thinner_than_a_window_has_no_false_vessel_on_its_ends_and_a_probability_to_match(unseen):
    cta, label = slab(unseen, 41)
    mask = LoadedModel(PHANTOM_CHECKPOINT)(cta, with_probability=True).mask
    assert dice(mask, label) > 0.8
    assert np.array_equal(mask.probability.values > 0.5, mask.to_array())
    assert 0 <= mask.probability.values.min() < 0.01 < 0.99 < mask.probability.values.max() <= 1


def test_a_stored_checkpoint_of_format_1_still_runs(unseen):
    model, (cta, label) = LoadedModel(ROOT / "Testing" / "stored" / "checkpoint-format-1.safetensors"), slab(unseen, 41)
    assert model.info.description.startswith("small, soft-bcs, seed 0")
    assert dice(model(cta).mask, label) > 0.75


def test_a_long_run_on_a_cpu_is_announced(monkeypatch):
    model = LoadedModel(PHANTOM_CHECKPOINT)
    assert model.long_run_warning(air()) is None
    # One window of 96³ is 27 trials of 32³, so at 2 s a trial ten scans take 540 s.
    monkeypatch.setattr(pace, "time", SimpleNamespace(perf_counter=count(0, 2).__next__))
    assert model.long_run_warning(air(), scans=10) == "There is no GPU, so this will take roughly 9 min."
    assert [in_words(seconds) for seconds in (3, 600, 9000)] == ["5 s", "10 min", "2.5 h"]


@pytest.mark.parametrize(("shape", "overlap", "windows"), [((40, 16, 9), 0.75, 7), ((17, 30, 16), 0.25, 6)])
def test_windows_cover_the_image_and_progress_counts_them(shape, overlap, windows, monkeypatch):
    monkeypatch.setattr(pace, "time", SimpleNamespace(perf_counter=count(0, 60).__next__))
    network = torch.nn.Conv3d(1, 2, 1)
    network.load_state_dict({"weight": torch.tensor([1.0, 4]).reshape(2, 1, 1, 1, 1), "bias": torch.tensor([1.0, 0])})
    image, reports = np.random.default_rng(0).random(shape, np.float32), []
    with passes_reported(network, count_windows(shape, (16,) * 3, overlap), lambda *report: reports.append(report)):
        margin = vessel_margin(network, image, 16, overlap)
    assert margin == pytest.approx(3 * image - 1, abs=1e-5)
    assert [fraction for fraction, _ in reports] == [done / windows for done in range(windows)]
    assert reports[2][1] == f"Segmenting window 3 of {windows}, about {windows - 2} min left"


def test_raising_from_progress_cancels():
    def cancel(_, step):
        if "window" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        segment(air(), PHANTOM_CHECKPOINT, progress=cancel)


def test_an_empty_result_says_so():
    assert "found no vessel in air" in segment(air(), PHANTOM_CHECKPOINT).notes[-1]


def gpu_full(*_):
    raise torch.OutOfMemoryError("CUDA out of memory.")


@pytest.mark.parametrize(
    ("hook", "error", "message"),
    [
        (gpu_full, InputError, "The GPU ran out of memory while segmenting air"),
        (lambda *_: torch.empty(1 << 58), InputError, "The computer ran out of memory while segmenting air"),
        (lambda *_: torch.ones(2) @ torch.ones(3), RuntimeError, "size"),
        (lambda _, __, logits: logits * np.nan, InputError, "not finite"),
    ],
)
def test_lack_of_memory_is_explained_and_a_bug_is_not_hidden(hook, error, message):
    model = LoadedModel(PHANTOM_CHECKPOINT)
    model.segmenter.network.register_forward_hook(hook)
    with pytest.raises(error, match=message):
        model(air())
