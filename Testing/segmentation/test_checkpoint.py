import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation.backbones import build_network
from CoronaryTopologyLib.segmentation.checkpoint import (
    PHANTOM_CHECKPOINT,
    CheckpointInfo,
    Preprocessing,
    read_checkpoint_info,
)
from CoronaryTopologyLib.segmentation.weights import read_network, write_checkpoint
from Testing.shared_data import ROOT

INFO = CheckpointInfo(backbone="small", loss="soft-bcs", seed=7, trained_on="Zürich <b>", phantom_only=False)


def edited(path, tensors=None, **changes):
    ((key, text),) = INFO.to_metadata().items()
    save_file(tensors or load_file(PHANTOM_CHECKPOINT), path, {key: json.dumps(json.loads(text) | changes)})
    return path


def test_a_checkpoint_gives_back_its_network_and_what_it_is(tmp_path):
    network = build_network("small").eval()
    info = replace(INFO, preprocessing=Preprocessing(spacing_mm=0.5, clip_hu=(-100, 700)), window_size=64, overlap=0.5)
    write_checkpoint(network, info, tmp_path / "心脏 a.safetensors")
    again, stated = read_network(tmp_path / "心脏 a.safetensors")
    image = torch.rand(1, 1, 16, 16, 16)
    assert stated == info
    assert torch.equal(again.eval()(image), network(image))


def test_the_shipped_checkpoint_is_small_and_says_that_it_is_unfit_for_patients():
    assert PHANTOM_CHECKPOINT.stat().st_size < 1_000_000
    assert "unfit for patients" in read_checkpoint_info(PHANTOM_CHECKPOINT).description
    assert "unfit" not in INFO.description


def test_a_checkpoint_is_listed_with_no_pip_package():
    code = "from CoronaryTopologyLib.segmentation.checkpoint import *; print(read_checkpoint_info(PHANTOM_CHECKPOINT))"
    assert "backbone='small'" in subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT, encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2, "novelty": 1}, "format 2.*Update"),
        ({"backbone": "vnet"}, "'vnet' is unknown"),
        ({"window_size": 97}, "multiple of 4"),
        ({"overlap": 1}, "overlap"),
        ({"preprocessing": {"spacing_mm": 0, "clip_hu": [0, 1]}}, "spacing"),
        ({"preprocessing": None}, "damaged"),
        ({"patch_merging": ["000"] * 8}, "order"),
    ],
)
def test_a_checkpoint_that_we_cannot_honour_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=rf"odd\.safetensors.*{cause}"):
        read_checkpoint_info(edited(tmp_path / "odd.safetensors", **changes))


def test_other_files_are_refused_by_name(tmp_path):
    save_file({"weight": torch.ones(1)}, tmp_path / "foreign")
    torch.save({"weight": torch.ones(1)}, tmp_path / "pickled")
    (tmp_path / "empty").touch()
    (tmp_path / "truncated").write_bytes(PHANTOM_CHECKPOINT.read_bytes()[:-100])
    (tmp_path / "folder").mkdir()
    for name in ("foreign", "pickled", "empty", "truncated", "folder", "absent"):
        with pytest.raises(InputError, match=name):
            read_network(tmp_path / name)


def test_every_wrong_tensor_is_named(tmp_path):
    tensors = load_file(PHANTOM_CHECKPOINT)
    del tensors["head.bias"]
    tensors |= {"head.weight": torch.ones(3), "activation.weight": torch.tensor([float("nan")])}
    with pytest.raises(InputError, match=r"missing \(head.bias\).*shape \(head.weight.*not finite \(activation.weight"):
        read_network(edited(tmp_path / "a.safetensors", tensors))
