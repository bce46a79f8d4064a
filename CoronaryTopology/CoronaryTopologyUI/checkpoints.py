"""The checkpoints that the user can choose from: those in a remembered folder, and the phantom's."""

from dataclasses import dataclass
from pathlib import Path

import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT, CheckpointInfo, read_checkpoint_info

FOLDER_SETTING = "CoronaryTopology/CheckpointFolder"
DEPTH = 5  # reaches runs/BACKBONE/LOSS/SEED/best.safetensors in a study, and does not walk a whole disk


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    info: CheckpointInfo


def folder() -> str:
    return slicer.app.userSettings().value(FOLDER_SETTING) or ""


def remember(chosen: str) -> None:
    slicer.app.userSettings().setValue(FOLDER_SETTING, chosen)


def find() -> tuple[list[Checkpoint], list[str]]:
    """The usable checkpoints, the phantom's last, and why each other file is not."""
    patterns = ["*/" * depth + "*.safetensors" for depth in range(DEPTH)] if folder() else []
    paths = sorted(path for pattern in patterns for path in Path(folder()).glob(pattern))
    found, problems = [], []
    for path in dict.fromkeys([*paths, PHANTOM_CHECKPOINT]):
        try:
            found.append(Checkpoint(path, read_checkpoint_info(path)))
        except InputError as error:
            problems.append(str(error))
    if folder() and not paths:
        problems.append(f"{folder()} holds no .safetensors file.")
    return found, problems
