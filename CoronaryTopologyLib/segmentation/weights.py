"""A network's tensors, to and from a checkpoint."""

from collections.abc import Collection, Mapping
from pathlib import Path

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


def load_tensors(network: nn.Module, tensors: Mapping[str, Tensor], expected: Collection[str], refusal: str) -> None:
    """Load each of the network's `expected` keys, or none: `refusal` opens the message that names what is wrong."""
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
    network.load_state_dict(state | {key: tensors[key] for key in expected})


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
