"""The backbones' published weights, from their publishers or from a file."""

import pickle
import re
from pathlib import Path

import huggingface_hub
import numpy as np
import torch
from torch import Tensor, nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import staged_file
from CoronaryTopologyLib.segmentation.checkpoint import Backbone
from CoronaryTopologyLib.segmentation.weights import load_tensors, read_tensors

PUBLISHED = {
    "ct-fm": "hf:project-lighter/ct_fm_segresnet/model.safetensors",
    "stu-net-l": "hf:ziyanhuang/STU-Net/large_ep4k.model",
    "swinunetr": "https://github.com/Project-MONAI/MONAI-extra-test-data/releases/download/0.8.1/model_swinvit.pt",
}


def fetch_weights(source: str) -> Path:
    """`source` is a file, `hf:OWNER/REPOSITORY/FILE` on Hugging Face, or the address in PUBLISHED."""
    try:
        if hub := re.fullmatch(r"hf:([^/]+/[^/]+)/(.+)", source):
            return Path(huggingface_hub.hf_hub_download(hub[1], hub[2]))
        if source in PUBLISHED.values():
            path = Path(torch.hub.get_dir()) / "checkpoints" / source.rpartition("/")[2]
            if not path.exists():
                with staged_file(path) as scratch:
                    torch.hub.download_url_to_file(source, str(scratch))
            return path
    except (OSError, ValueError, InputError) as error:
        raise InputError(
            f"Cannot download {source} ({str(error.__cause__ or error).splitlines()[0]}). Download it elsewhere and "
            "give the file with --weights, or train without it with --from-scratch."
        ) from error
    if not Path(source).is_file():
        raise InputError(f"The weights {source} do not exist. Give a file, or hf:OWNER/REPOSITORY/FILE.")
    return Path(source)


def load_published(network: nn.Module, backbone: Backbone, path: Path) -> list[str]:
    """Load every tensor that the published file should hold, or refuse it. Returns the keys that were loaded."""
    tensors = {key.removeprefix("module."): tensor for key, tensor in _read(path).items()}
    expected = list(network.state_dict())
    if backbone == "swinunetr":
        tensors = {f"swinViT.{key.replace('.mlp.fc', '.mlp.linear')}": tensor for key, tensor in tensors.items()}
        expected = [key for key in expected if key.startswith("swinViT.")]
    elif backbone == "stu-net-l":
        expected = [key for key in expected if not key.startswith("head.")]
    elif "conv_init.weight" in tensors:  # CT-FM's feature extractor is the encoder alone
        tensors = {f"encoder.{key}": tensor for key, tensor in tensors.items()}
        expected = [key for key in expected if key.startswith("encoder.")]
    load_tensors(network, tensors, expected, f"{path} does not hold the published weights of {backbone}")
    return expected


def _read(path: Path) -> dict[str, Tensor]:
    if path.suffix.lower() == ".safetensors":
        return read_tensors(path)
    # STU-Net's file keeps its training curves as numpy scalars, under the name that numpy 1 gave their constructor.
    scalar = np.float64(0).__reduce__()[0]
    dtypes = [getattr(np.dtypes, name) for name in np.dtypes.__all__]
    allowed: list = [scalar, (scalar, "numpy.core.multiarray.scalar"), np.dtype, *dtypes]
    try:
        with torch.serialization.safe_globals(allowed):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, OSError, EOFError, RuntimeError, LookupError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, is not a PyTorch file, or holds objects other than tensors, which are not safe to "
            "load. Download it again from its publisher."
        ) from error
    tensors = content.get("state_dict", content) if isinstance(content, dict) else {}
    return {str(key): tensor for key, tensor in tensors.items() if isinstance(tensor, Tensor)}
