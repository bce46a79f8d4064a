"""One training run, from its first weights to its last epoch."""

import logging
import pickle
import signal
import warnings
from dataclasses import replace
from datetime import timedelta
from typing import Any

import torch
from lightning import Trainer, seed_everything
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch import nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.segmentation.backbones import build_network
from CoronaryTopologyLib.segmentation.checkpoint import CheckpointInfo
from CoronaryTopologyLib.segmentation.memory import memory_explained
from CoronaryTopologyLib.segmentation.weights import read_network

from ..data.dataset import Dataset
from ..data.phantoms import is_phantom
from ..device import gpu_count, precision_of
from ..recipe import Recipe
from .best_epoch import EpochRow
from .folder import RunFolder
from .module import Learner
from .pretrained import fetch_weights, load_published
from .recorder import EpochRecorder


def starting_network(recipe: Recipe) -> tuple[nn.Module, CheckpointInfo]:
    """The network before its first step, and what its checkpoint will say but for `trained_on`."""
    seed_everything(recipe.seed, verbose=False)
    phantom_only, started_from = is_phantom(recipe.data), "random weights"
    if recipe.init:
        network, parent = read_network(recipe.init)
        if (parent.backbone, parent.preprocessing) != (recipe.backbone, recipe.preprocessing):
            raise InputError(
                f"{recipe.init} is {parent.backbone} at {parent.preprocessing.spacing_mm} mm, but this run is "
                f"{recipe.backbone} at {recipe.spacing_mm} mm. Set --backbone and --spacing-mm to match it."
            )
        phantom_only, started_from = phantom_only and parent.phantom_only, parent.description
    else:
        path = fetch_weights(recipe.published_weights) if recipe.published_weights else None
        network = build_network(recipe.backbone)
        if path:
            started_from = f"{len(load_published(network, recipe.backbone, path))} tensors of {path.name}"
    return network, CheckpointInfo(
        backbone=recipe.backbone,
        loss=recipe.loss,
        seed=recipe.seed,
        trained_on="",
        phantom_only=phantom_only,
        started_from=started_from,
        preprocessing=recipe.preprocessing,
        window_size=recipe.window_size,
        overlap=recipe.overlap,
    )


def train(
    network: nn.Module, info: CheckpointInfo, recipe: Recipe, dataset: Dataset, folder: RunFolder, progress: Progress
) -> EpochRow:
    """Train from the folder's last epoch, if it has one. Returns the best epoch's row."""
    learner = Learner(network, recipe, dataset)
    trainer = _trainer(recipe, folder, EpochRecorder(folder, replace(info, trained_on=dataset.description), progress))
    try:
        with memory_explained("training", "Lower --batch-size or --patch-size, with a new --out."):
            trainer.fit(learner, ckpt_path=folder.last if folder.last.exists() else None)
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None  # Lightning would exit with 0, as if the run were finished
    except FloatingPointError as error:
        raise InputError(
            f"Training stopped in epoch {trainer.current_epoch + 1}, after {trainer.global_step} steps: {error}. "
            f"The learning rate was {trainer.optimizers[0].param_groups[0]['lr']:g} and the precision "
            f"{trainer.precision}. Try a lower --learning-rate, or --precision 32-true. Earlier epochs are kept."
        ) from error
    if trainer.is_global_zero:
        folder.finish(learner.history[-1]["epoch"], learner.best["epoch"], learner.best["val_dice"])
    return learner.best


def _trainer(recipe: Recipe, folder: RunFolder, recorder: EpochRecorder) -> Trainer:
    gpus = gpu_count()
    if 0 < gpus < recipe.devices:
        raise InputError(f"--devices is {recipe.devices}, but there are only {gpus} GPUs.")
    precision: Any = precision_of(recipe, on_gpu=bool(gpus))
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*does not have many workers|.*LeafSpec|.*`srun` command is available")
    return Trainer(
        accelerator="cuda" if gpus else "cpu",
        devices=recipe.devices,
        # One rank may wait long for another's validation cases.
        strategy=DDPStrategy(timeout=timedelta(hours=2)) if recipe.devices > 1 else "auto",
        # Inside a Slurm job too, this process starts its own ranks.
        plugins=[LightningEnvironment(), _PlainCheckpoints()],
        precision=precision,
        benchmark=bool(gpus),
        max_epochs=recipe.epochs,
        logger=TensorBoardLogger(folder.path, name="tensorboard", version="", default_hp_metric=False),
        log_every_n_steps=1,
        callbacks=[recorder],
        enable_progress_bar=False,
        enable_model_summary=False,
        use_distributed_sampler=False,
        reload_dataloaders_every_n_epochs=1,
    )


class _PlainCheckpoints(TorchCheckpointIO):
    """Writes with no second copy in memory, and reads nothing but tensors and plain values."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with path.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *arguments: Any, **options: Any) -> dict[str, Any]:
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, OSError, EOFError, RuntimeError, LookupError, ValueError) as error:
            raise InputError(
                f"{path} is damaged, so the run cannot go on. Start a new one with --init and its best.safetensors."
            ) from error
