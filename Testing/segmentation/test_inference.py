from dataclasses import replace

import numpy as np
import pytest
import torch

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import Segmenter, segment, vessel_margin
from CoronaryTopologyLib.volumes.image import Image
from Testing.shared_data import ROOT


@pytest.fixture(scope="module")
def unseen():
    return make_phantom(2026, spacing_mm=0.7)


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


def test_a_stored_checkpoint_of_format_1_still_runs(unseen):
    segmenter = Segmenter(ROOT / "Testing" / "stored" / "checkpoint-format-1.safetensors")
    assert (segmenter.info.backbone, segmenter.info.loss, segmenter.info.seed) == ("small", "soft-bcs", 0)
    assert dice(segmenter(unseen.cta), unseen.mask) > 0.75


@pytest.mark.parametrize(("shape", "overlap", "windows"), [((40, 16, 9), 0.75, 7), ((17, 30, 16), 0.25, 6)])
def test_windows_cover_the_image_and_progress_counts_them(shape, overlap, windows):
    network = torch.nn.Conv3d(1, 2, 1)
    network.load_state_dict({"weight": torch.tensor([1.0, 4]).reshape(2, 1, 1, 1, 1), "bias": torch.tensor([1.0, 0])})
    image, fractions = np.random.default_rng(0).random(shape, np.float32), []
    margin = vessel_margin(network, image, 16, overlap, lambda fraction, _: fractions.append(fraction))
    assert margin == pytest.approx(3 * image - 1, abs=1e-5)
    assert fractions == [done / windows for done in range(windows)]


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
    segmenter = Segmenter(PHANTOM_CHECKPOINT)
    segmenter.network.register_forward_hook(hook)
    with pytest.raises(error, match=message):
        segmenter(air())
