"""Showing a run's progress, and keeping its results after each epoch."""

from typing import Any

from lightning import Trainer
from lightning.pytorch.callbacks import Checkpoint

from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.report.console import console, warn
from CoronaryTopologyLib.segmentation.checkpoint import CheckpointInfo
from CoronaryTopologyLib.segmentation.weights import write_checkpoint
from CoronaryTopologyLib.tables import write_table

from ..losses.table import LOSSES
from .best_epoch import EpochRow
from .folder import RunFolder

_SHOWN = {
    "train_loss": "loss",
    "train_topology_term": "topology term",
    "val_dice": "validation Dice",
    "val_bcs": "BCS",
    "val_breaks": "breaks",
}


class EpochRecorder(Checkpoint):
    """Lightning calls a `Checkpoint` after the module's own end of epoch. Every file is replaced whole."""

    def __init__(self, folder: RunFolder, info: CheckpointInfo, progress: Progress) -> None:
        self.folder, self.info, self.progress = folder, info, progress

    def on_train_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, batch: Any, index: int) -> None:
        steps = trainer.num_training_batches
        doing = "validating" if index + 1 == steps else f"step {index + 1} of {steps}"
        self.progress((index + 1) / steps, f"Epoch {trainer.current_epoch + 1}, {doing}")

    def on_train_epoch_end(self, trainer: Trainer, learner: Any) -> None:
        row = learner.history[-1]
        if not trainer.is_global_zero:
            trainer.save_checkpoint(self.folder.last, weights_only=False)  # every rank takes part; the first writes
            return
        self.folder.reopen()
        if row is learner.best:
            with self.folder.replacing(self.folder.best.name) as scratch:
                write_checkpoint(learner.network, self.info, scratch)
        with self.folder.replacing("curves.csv") as scratch:
            write_table(scratch, list(row), learner.history)
        # Last, so that a run resumed from it has the best weights that its history speaks of.
        with self.folder.replacing(self.folder.last.name) as scratch:
            trainer.save_checkpoint(scratch, weights_only=False)
        console.print(_summary(row, learner.recipe.epochs) + (" (best)" if row is learner.best else ""), soft_wrap=True)
        if LOSSES[self.info.loss].needs_junctions and not row["junctions_per_batch"]:
            warn(f"No patch of this epoch held a junction, so {self.info.loss} did nothing.")


def _summary(row: EpochRow, epochs: int) -> str:
    values = (
        f"{label} {'undefined' if row[key] is None else format(row[key], '.4f')}"
        for key, label in _SHOWN.items()
        if key in row
    )
    return f"Epoch {row['epoch']} of {epochs}: {', '.join(values)}"
