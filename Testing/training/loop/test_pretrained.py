"""The published files could not be downloaded. These are built to lists of their keys, from the publishers' source."""

import csv
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from typer.testing import CliRunner

from CoronaryTopologyLib import InputError, read_mask
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.segmentation.backbones import build_network
from CoronaryTopologyLib.segmentation.checkpoint import read_checkpoint_info
from CoronaryTopologyLib.segmentation.stunet import STUNet
from CoronaryTopologyLib.segmentation.table import BACKBONES
from CoronaryTopologyLib.segmentation.weights import read_tensors
from Testing.training.cases import curves, fit, write_cases
from training.loop import pretrained
from training.loop.pretrained import fetch_weights, load_published


def published(data, name, folder, without=None):
    """The file, and the tensor that each key of the network should get from it."""
    generator, tensors, expected = torch.Generator().manual_seed(0), {}, {}
    for row in csv.DictReader((data / "checkpoint-keys" / f"{name}.tsv").read_text().splitlines(), delimiter="\t"):
        shape = [int(side) for side in row["shape"].split("x") if side.isdigit()]
        if row["dtype"] == "int64":
            tensor = torch.randint(1, 100, shape, generator=generator)
        elif len(shape) > 1:
            tensor = torch.empty(shape).uniform_(-1, 1, generator=generator) / np.sqrt(np.prod(shape[1:]))
        else:
            tensor = torch.empty(shape).uniform_(0.5, 1, generator=generator)
        if row["checkpoint_key"] != without:
            tensors[row["checkpoint_key"]] = expected[row["model_key"]] = tensor
    expected.pop("-", None)
    if name.startswith("ct_fm"):
        save_file(tensors, path := folder / "model.safetensors")
    else:
        torch.save(
            {"epoch": 4000, "state_dict": tensors, "plot_stuff": ([np.float32(1)], [np.float64(2)])},
            path := folder / "weights.model",
        )
    return path, expected


def forbid_downloads(monkeypatch):
    def refuse(*_):
        raise OSError("403 Forbidden")

    monkeypatch.setattr(pretrained.huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)


@pytest.mark.parametrize(
    ("backbone", "name", "count"),
    [
        ("ct-fm", "ct_fm_segresnet", 215),
        ("ct-fm", "ct_fm_feature_extractor", 161),
        ("swinunetr", "swinunetr_model_swinvit", 126),
        ("stu-net-l", "stunet_small_ep4k", 120),
        pytest.param("stu-net-l", "stunet_large_ep4k", 208, marks=pytest.mark.slow),
    ],
)
def test_every_expected_tensor_is_loaded(data, tmp_path, backbone, name, count):
    path, expected = published(data, name, tmp_path)
    with torch.device("meta" if backbone == "ct-fm" else "cpu"):  # random weights would only be overwritten
        network = STUNet(width=16, blocks=1) if "small" in name else build_network(backbone)
    network.to_empty(device="cpu")
    assert sorted(load_published(network, backbone, path)) == sorted(expected)
    assert len(expected) == count
    state = network.state_dict()
    assert all(torch.equal(state[key], tensor) for key, tensor in expected.items())
    path.unlink()


def test_a_file_that_does_not_fit_is_refused_with_what_is_wrong(data, tmp_path):
    path, _ = published(data, "stunet_small_ep4k", tmp_path, without="upsample_layers.2.conv.bias")
    with pytest.raises(InputError, match=r"weights.model.* 1 missing \(upsample_layers.2.conv.bias\)\.$"):
        load_published(STUNet(width=16, blocks=1), "stu-net-l", path)
    with torch.device("meta"):
        large, ct_fm = build_network("stu-net-l"), build_network("ct-fm")
    with pytest.raises(InputError, match=r"89 missing.*of another shape.*\(16, 1, 3, 3, 3\) for \(64, 1, 3, 3, 3\)"):
        load_published(large, "stu-net-l", path)
    with pytest.raises(InputError, match=r"215 missing \(encoder.conv_init.weight"):
        load_published(ct_fm, "ct-fm", path)


def test_scalars_saved_by_numpy_1_are_allowed_and_other_objects_are_not(tmp_path):
    network, new, old = STUNet(width=1), tmp_path / "new.model", tmp_path / "old.model"
    torch.save({"state_dict": network.state_dict(), "best_stuff": (np.float64(1), np.int64(2))}, new)
    with zipfile.ZipFile(new) as source, zipfile.ZipFile(old, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"numpy._core.multiarray", b"numpy.core.multiarray"))
    assert b"numpy.core.multiarray\nscalar" in old.read_bytes()
    assert len(load_published(network, "stu-net-l", old)) == 208

    torch.save({"state_dict": network.state_dict(), "folder": Path("runs")}, new)
    old.write_text("<html>Sign in</html>")
    for path in (new, old):
        with pytest.raises(InputError, match="not safe to load"):
            load_published(network, "stu-net-l", path)


def test_weights_come_from_the_hub_or_the_release_and_are_downloaded_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(pretrained.huggingface_hub, "hf_hub_download", lambda repository, file: f"{repository}+{file}")
    monkeypatch.setattr(torch.hub, "download_url_to_file", lambda url, path: Path(path).write_text(url))
    assert fetch_weights(BACKBONES["stu-net-l"].published.source) == Path("ziyanhuang/STU-Net+large_ep4k.model")
    path = fetch_weights(BACKBONES["swinunetr"].published.source)
    forbid_downloads(monkeypatch)
    assert fetch_weights(BACKBONES["swinunetr"].published.source) == path
    assert path.read_text().endswith("0.8.1/model_swinvit.pt")


def test_a_failed_download_never_falls_back_to_random_weights(tmp_path, monkeypatch):
    forbid_downloads(monkeypatch)
    output = fit(write_cases(tmp_path), tmp_path / "run", backbone="ct-fm", patch_size=32, exit_code=2)
    assert all(part in output for part in ("ct_fm_segresnet", "403", "--weights", "--from-scratch"))
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backbone", "name", "size"),
    [
        ("ct-fm", "ct_fm_segresnet", 32),
        ("ct-fm", None, 32),
        ("swinunetr", "swinunetr_model_swinvit", 64),
        ("stu-net-l", "stunet_large_ep4k", 32),
    ],
)
def test_each_real_backbone_takes_a_step_and_runs_in_segment(data, tmp_path, monkeypatch, backbone, name, size):
    forbid_downloads(monkeypatch)
    listed, out = write_cases(tmp_path, ["train", "val"]), tmp_path / "run"
    path, before = published(data, name, tmp_path) if name else (None, {})
    start = {"weights": path} if name else {"from_scratch": True}
    fit(listed, out, backbone=backbone, patch_size=size, patches_per_case=1, batch_size=1, **start)
    assert curves(out)[0]["train_loss"] > 0
    after = read_tensors(out / "best.safetensors")
    # AdamW's first step moves a weight by at most the learning rate.
    moves = [(after[key] - tensor).abs().max() for key, tensor in before.items() if tensor.ndim == 5]
    assert all(1e-6 < move < 1.01e-4 for move in moves)
    # Distributed training needs a gradient for every parameter, and the optimiser keeps state for those that had one.
    (optimiser,) = torch.load(out / "last.ckpt", weights_only=True, mmap=True)["optimizer_states"]
    assert sorted(optimiser["state"]) == optimiser["param_groups"][0]["params"]
    origin = read_checkpoint_info(out / "best.safetensors").started_from
    assert origin == (f"{len(before)} tensors of {path.name}" if name else "random weights")

    command = [
        "segment",
        tmp_path / "1.img.nii.gz",
        "--checkpoint",
        out / "best.safetensors",
        "--out",
        out / "mask.nii",
    ]
    result = CliRunner().invoke(app, list(map(str, command)))
    assert result.exit_code == 0, result.output
    assert read_mask(out / "mask.nii").stored.shape == (44, 40, 30)
    for large in filter(None, (path, out / "last.ckpt", out / "best.safetensors")):
        large.unlink()
