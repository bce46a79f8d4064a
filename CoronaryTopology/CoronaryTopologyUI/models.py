"""The models that the user can choose from: those in a remembered folder, and the demonstration model."""

from dataclasses import dataclass
from pathlib import Path

import slicer

from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT, read_checkpoint_info
from CoronaryTopologyLib.segmentation.models import ModelInfo, describe_model, find_models
from CoronaryTopologyLib.segmentation.named import DEFAULT_MODEL, PUBLISHED

FOLDER_SETTING = "CoronaryTopology/CheckpointFolder"
CAS_NET = PUBLISHED[DEFAULT_MODEL]
UNTRIED = "The published file has not been tried with this module."
DEMONSTRATION = "Demonstration model"


@dataclass(frozen=True)
class ListedModel:
    info: ModelInfo
    titles: tuple[str, str, str]
    """For the three selectors: its network, how or on what it was trained, and which run."""
    origin: str

    @classmethod
    def of(cls, info: ModelInfo) -> "ListedModel":
        if info.kind == "nnunet":
            return cls(info, ("nnU-Net", info.name, info.path.name), f"{info.description}.")
        if info.kind == "cas-net":
            return cls(info, ("CAS-Net", "ImageCAS-X", info.path.name), f"{CAS_NET.terms} {UNTRIED}")
        if info.path == PHANTOM_CHECKPOINT:
            return cls(info, (DEMONSTRATION, "", ""), "It has been trained on synthetic hearts alone.")
        own = read_checkpoint_info(info.path)
        return cls(info, (own.backbone, own.loss, f"seed {own.seed}"), f"Trained on {own.trained_on}.")

    @property
    def segment_name(self) -> str:
        return " ".join(self.titles if self.info.kind == "checkpoint" else self.titles[:2]).strip()


def folder() -> str:
    return slicer.app.userSettings().value(FOLDER_SETTING) or ""


def remember(chosen: str) -> None:
    slicer.app.userSettings().setValue(FOLDER_SETTING, chosen)


def find() -> tuple[list[ListedModel], list[str]]:
    """The usable models, the phantom's last, and why each other one is not."""
    found, problems = find_models(Path(folder())) if folder() else ([], [])
    if folder() and not (found or problems):
        problems.append(f"{folder()} holds no checkpoint, nnU-Net or CAS-Net.")
    by_path = {each.path: each for each in (*found, describe_model(PHANTOM_CHECKPOINT))}
    return list(map(ListedModel.of, by_path.values())), problems
