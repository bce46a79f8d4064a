"""The backbones' published weights, from their publishers or from a file."""

import re
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
import torch
from huggingface_hub.errors import HTTPError
from torch import Tensor, nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import staged_file
from CoronaryTopologyLib.segmentation.table import BACKBONES, Backbone
from CoronaryTopologyLib.segmentation.weights import load_tensors, read_tensors, read_torch_file, tensors_in

_ON_THE_HUB = re.compile(r"hf:([^/]+/[^/]+)/(.+)")
_ANSWER_S = 10


def fetch_weights(source: str) -> Path:
    """`source` is a file, `hf:OWNER/REPOSITORY/FILE` on Hugging Face, or a backbone's own address."""
    with _downloading(source):
        if hub := _ON_THE_HUB.fullmatch(source):
            return Path(huggingface_hub.hf_hub_download(hub[1], hub[2]))
        if path := _download_of(source):
            if not path.exists():
                with staged_file(path) as scratch:
                    torch.hub.download_url_to_file(source, str(scratch))
            return path
    return _existing(source)


def check_weights(source: str) -> None:
    """Raise if `fetch_weights` would not find them, without downloading them."""
    if hub := _ON_THE_HUB.fullmatch(source):
        with _downloading(source):
            if not isinstance(huggingface_hub.try_to_load_from_cache(hub[1], hub[2]), str):
                huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(hub[1], hub[2]), timeout=_ANSWER_S)
    elif (path := _download_of(source)) is None:
        _existing(source)
    elif not path.exists():
        with _downloading(source):
            urllib.request.urlopen(source, timeout=_ANSWER_S).close()


def _download_of(source: str) -> Path | None:
    """Where a backbone's own address is kept. No other address is followed."""
    if any(facts.published and facts.published.source == source for facts in BACKBONES.values()):
        return Path(torch.hub.get_dir()) / "checkpoints" / source.rpartition("/")[2]
    return None


def _existing(source: str) -> Path:
    if not Path(source).is_file():
        raise InputError(f"The weights {source} do not exist. Give a file, or hf:OWNER/REPOSITORY/FILE.")
    return Path(source)


@contextmanager
def _downloading(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, InputError, HTTPError) as error:
        raise InputError(
            f"Cannot download {source} ({str(error.__cause__ or error).splitlines()[0]}). Download it elsewhere and "
            "give the file with --weights, or train without it with --from-scratch."
        ) from error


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
