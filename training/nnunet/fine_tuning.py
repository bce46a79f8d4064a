"""One fold of an nnU-Net, fine-tuned in nnU-Net's own folders."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import FileSet, Signature, writing
from CoronaryTopologyLib.segmentation.archives import Entry, parent, read_bytes, read_json
from CoronaryTopologyLib.segmentation.memory import memory_explained
from CoronaryTopologyLib.segmentation.nnunet import FINE_TUNE_RECORD as RECORD
from CoronaryTopologyLib.segmentation.nnunet import TrainedFold, read_fold
from CoronaryTopologyLib.segmentation.weights import read_torch_file

from ..device import training_device
from . import trainers
from .schedule import FineTuneSchedule

FORMAT = 1


def fine_tune(start: Entry, trainer_name: str, schedule: FineTuneSchedule) -> Path:
    """Goes on from the last whole epoch, if there is one. Returns the new fold's folder."""
    fold, number = read_fold(start), parent(start).name.removeprefix("fold_")
    _check_folders(fold)
    trainer = getattr(trainers, trainer_name)(
        fold.checked.plans | {"continue_training": False},
        fold.checked.configuration,
        number if number == "all" else int(number),
        fold.checked.dataset,
        device=training_device(),
    )
    trainer.schedule, trainer.mirror_axes = schedule, fold.mirror_axes
    out = Path(trainer.output_folder)
    _claim(out, {"format": FORMAT, "start": hashlib.sha256(read_bytes(start)).hexdigest(), **asdict(schedule)})
    if (out / "checkpoint_final.pth").exists():
        return out
    with memory_explained("training", "Lower batch_size in the model's plans.json."):
        trainer.initialize()
        network = getattr(trainer.network, "_orig_mod", trainer.network)  # under torch.compile
        # nnU-Net's own -pretrained_weights would drop the output layers, and with them what the model has learnt.
        network.load_state_dict(fold.tensors)
        if (latest := out / "checkpoint_latest.pth").exists():
            _resume(trainer, network, read_torch_file(latest, latest))
        trainer.run_training()
    return out


def _check_folders(fold: TrainedFold) -> None:
    if unset := [name for name in ("nnUNet_preprocessed", "nnUNet_results") if not os.environ.get(name)]:
        raise InputError(f"Set {' and '.join(unset)}, as for nnUNetv2_train.")
    plans, configuration = fold.checked.plans, fold.checked.configuration
    dataset, data = plans.get("dataset_name"), plans["configurations"][configuration].get("data_identifier")
    for name in (dataset, data, plans.get("plans_name"), configuration):
        if not isinstance(name, str) or name.startswith(".") or set(name) & set("/\\:"):
            raise InputError(f"The model's plans give {name!r} as the name of a folder, which it cannot be.")
    folder = Path(os.environ["nnUNet_preprocessed"], str(dataset))  # noqa: SIM112
    if not (folder / data).is_dir() or not (folder / "dataset_fingerprint.json").is_file():
        raise InputError(
            f"{folder / data} does not hold the model's preprocessed cases. Set nnUNet_preprocessed to where it was "
            "trained, or make them again with nnUNetv2_extract_fingerprint and nnUNetv2_preprocess."
        )


def _claim(out: Path, settings: dict[str, Any]) -> None:
    """A folder never mixes two fine-tunes."""
    if any(out.glob("checkpoint_*.pth")) and not ((out / RECORD).exists() and read_json(out / RECORD) == settings):
        raise InputError(f"{out} holds a fine-tune from other weights or settings. Move it, or set nnUNet_results.")
    with writing(FileSet(out / RECORD, signature=Signature(out / RECORD, b'"start":'))) as (scratch,):
        (scratch / RECORD).write_text(json.dumps(settings, indent=1))


def _resume(trainer: Any, network: torch.nn.Module, checkpoint: dict[str, Any]) -> None:
    """nnU-Net's `load_checkpoint` takes only a path, and unpickles it."""
    network.load_state_dict(checkpoint["network_weights"])
    trainer.optimizer.load_state_dict(checkpoint["optimizer_state"])
    trainer.logger.load_checkpoint(checkpoint["logging"])
    trainer.current_epoch, trainer._best_ema = checkpoint["current_epoch"], checkpoint["_best_ema"]
    if trainer.grad_scaler and checkpoint["grad_scaler_state"]:
        trainer.grad_scaler.load_state_dict(checkpoint["grad_scaler_state"])
