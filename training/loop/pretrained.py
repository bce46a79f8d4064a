"""The backbones' published weights, from their publishers or from a file."""

import re
from pathlib import Path

import huggingface_hub
import torch
from torch import Tensor, nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import staged_file
from CoronaryTopologyLib.segmentation.table import BACKBONES, Backbone
from CoronaryTopologyLib.segmentation.weights import load_tensors, read_tensors, read_torch_file, tensors_in


def fetch_weights(source: str) -> Path:
    """`source` is a file, `hf:OWNER/REPOSITORY/FILE` on Hugging Face, or a backbone's own address."""
    try:
        if hub := re.fullmatch(r"hf:([^/]+/[^/]+)/(.+)", source):
            return Path(huggingface_hub.hf_hub_download(hub[1], hub[2]))
        if any(facts.published and facts.published.source == source for facts in BACKBONES.values()):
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
    published, stored = BACKBONES[backbone].published, _read(path)
    assert published
    tensors = {published.renamed(key): tensor for key, tensor in stored.items()}
    expected = [key for key in network.state_dict() if published.fills(key, stored)]
    load_tensors(network, tensors, expected, f"{path} does not hold the published weights of {backbone}")
    return expected


def _read(path: Path) -> dict[str, Tensor]:
    content = read_tensors(path) if path.suffix.lower() == ".safetensors" else read_torch_file(path, path)
    return tensors_in(content.get("state_dict", content))
