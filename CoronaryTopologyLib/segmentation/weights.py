"""A network's tensors, to and from a checkpoint."""

import pickle
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..errors import InputError
from ..outputs import staged_file
from .backbones import build_network
from .checkpoint import CheckpointInfo, read_checkpoint_info


def write_checkpoint(network: nn.Module, info: CheckpointInfo, path: Path) -> None:
    tensors = {key: tensor.cpu().contiguous() for key, tensor in network.state_dict().items()}
    with staged_file(path) as scratch:
        scratch.write_bytes(save(tensors, info.to_metadata()))  # save_file would hide it from the user's colleagues


def read_network(path: Path) -> tuple[nn.Module, CheckpointInfo]:
    info = read_checkpoint_info(path)
    tensors = read_tensors(path)
    network = build_network(info.backbone)
    load_tensors(network, tensors, network.state_dict().keys(), f"{path} does not fit {info.backbone}")
    return network, info


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Copy or download it again.") from error


def read_torch_file(file: Path | IO[bytes], name: object) -> dict[str, Any]:
    """A dictionary of tensors and plain values. Nothing in the file can run."""
    # nnU-Net and STU-Net keep their training curves as numpy scalars, whose constructor numpy 2 renamed.
    scalar = np.float64(0).__reduce__()[0]
    allowed: list = [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    allowed += [np.dtype, *{type(np.dtype(code)) for code in "?bhilqBHILQefd"}]
    try:
        with torch.serialization.safe_globals(allowed):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, OSError, EOFError, RuntimeError, LookupError, ValueError, TypeError) as error:
        raise InputError(
            f"{name} is damaged, is not a PyTorch file, or holds objects other than tensors, which are not safe to "
            "load. Download it again from its publisher."
        ) from error
    return content if isinstance(content, dict) else {}


def tensors_in(content: object) -> dict[str, Tensor]:
    """By their keys, less the prefix that training on several GPUs adds."""
    items = content.items() if isinstance(content, dict) else ()
    return {str(key).removeprefix("module."): value for key, value in items if isinstance(value, Tensor)}


def load_tensors(network: nn.Module, tensors: Mapping[str, Tensor], expected: Collection[str], refusal: str) -> None:
    """Load each of the network's `expected` keys, or none: `refusal` opens the message that names what is wrong."""
    _check_tensors(network, tensors, expected, refusal)
    network.load_state_dict(network.state_dict() | {key: tensors[key] for key in expected})


def check_exact_fit(network: nn.Module, tensors: Mapping[str, Tensor], refusal: str) -> None:
    """A tensor to spare means other layers than these. The network may be on the meta device."""
    _check_tensors(network, tensors, network.state_dict().keys(), refusal)
    if spare := sorted(tensors.keys() - network.state_dict().keys()):
        raise InputError(f"{refusal}. It has {len(spare)} tensors that the network does not ({_some(spare)}).")


def _check_tensors(network: nn.Module, tensors: Mapping[str, Tensor], expected: Collection[str], refusal: str) -> None:
    state = network.state_dict()
    found = [key for key in expected if key in tensors]
    faults = {
        "missing": [key for key in expected if key not in tensors],
        "of another shape": [
            f"{key} is {tuple(tensors[key].shape)} for {tuple(state[key].shape)}"
            for key in found
            if tensors[key].shape != state[key].shape
        ],
        "not finite": [key for key in found if not tensors[key].isfinite().all()],
    }
    if causes := [f"{len(keys)} {fault} ({_some(keys)})" for fault, keys in faults.items() if keys]:
        raise InputError(f"{refusal}. Of the {len(expected)} tensors that it must have: {'; '.join(causes)}.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
