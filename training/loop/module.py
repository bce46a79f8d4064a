"""One training step, and what happens after each epoch."""

from collections import defaultdict
from statistics import fmean
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.utils.data import DataLoader

from CoronaryTopologyLib.segmentation.backbones import output_layer

from ..data.dataset import Dataset, default_workers
from ..data.patches import PatchBatch, Patches, collate, epoch_batches
from ..losses.objective import loss_terms
from ..losses.soft_bcs import count_junctions
from ..recipe import Recipe
from .best_epoch import EpochRow, best_epoch
from .validation import validate

FLAT_EPOCHS_TO_HALVE = 10


class Learner(LightningModule):
    """`history` has a row for each epoch. The best epoch, the learning rate and early stopping all follow from it."""

    def __init__(self, network: nn.Module, recipe: Recipe, dataset: Dataset) -> None:
        super().__init__()
        self.network, self.recipe, self.dataset = network, recipe, dataset
        self.vesselness_head = nn.Conv3d(output_layer(network).in_channels, 1, 1) if recipe.vesselness_weight else None
        self.history: list[EpochRow] = []
        self._steps: list[EpochRow] = []

    @property
    def best(self) -> EpochRow:
        return best_epoch(self.history, self.recipe.best_by)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), self.recipe.learning_rate, weight_decay=self.recipe.weight_decay)

    def train_dataloader(self) -> DataLoader:
        recipe, cases, on_gpu = self.recipe, self.dataset.cases["train"], self.device.type == "cuda"
        patches = len(cases) * recipe.patches_per_case
        batches = epoch_batches(self.current_epoch, patches, recipe.batch_size, self.global_rank, recipe.devices)
        usual_workers = default_workers() // recipe.devices if on_gpu else 0
        return DataLoader(
            Patches(cases, recipe.patch_size, recipe.seed),
            batch_sampler=[list(numbers) for numbers in batches],
            collate_fn=collate,
            num_workers=usual_workers if recipe.workers is None else recipe.workers,
            pin_memory=on_gpu,
        )

    def losses(self, batch: PatchBatch) -> dict[str, Tensor]:
        features: list[Tensor] = []
        with output_layer(self.network).register_forward_pre_hook(lambda _, inputs: features.append(inputs[0])):
            logits = self.network(batch.image[:, None])
        vesselness = None if self.vesselness_head is None else self.vesselness_head(features[0])
        terms = loss_terms(self.recipe, logits, vesselness, batch)
        if not terms["loss"].isfinite():
            stages = {"the cached image": batch.image, "the network's output": logits}
            stages |= {f"the {name} term": term for name, term in terms.items()}
            cause = next(name for name, values in stages.items() if not values.isfinite().all())
            raise FloatingPointError(f"{cause} is not finite on patches of {', '.join(dict.fromkeys(batch.cases))}")
        return terms

    def training_step(self, batch: PatchBatch) -> Tensor:
        terms = self.losses(batch)
        step = {"train_loss" if name == "loss" else f"train_{name}_term": term.item() for name, term in terms.items()}
        step["junctions_per_batch"] = count_junctions(batch.stubs)
        self._steps.append(step)
        self._record({f"step/{name}": value for name, value in step.items()}, self.global_step)
        return terms["loss"]

    def on_train_start(self) -> None:
        if self.recipe.init and not self.history:
            self._add_row({"epoch": 0, **self._validated()})

    def on_train_epoch_end(self) -> None:
        (group,) = self.trainer.optimizers[0].param_groups
        epoch = self.current_epoch + 1
        self._add_row({"epoch": epoch, "learning_rate": group["lr"], **self._means(self._steps), **self._validated()})
        self._steps.clear()
        flat_epochs = epoch - self.best["epoch"]
        if flat_epochs and flat_epochs % FLAT_EPOCHS_TO_HALVE == 0:
            group["lr"] /= 2
        self.trainer.should_stop = flat_epochs >= self.recipe.patience

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]

    def _validated(self) -> EpochRow:
        """Each rank takes its share of the cases, with no padding to count one twice."""
        share = self.dataset.cases["val"][self.global_rank :: self.recipe.devices]
        self.network.eval()
        scores = [validate(self.network, case, self.recipe) for case in share]
        self.network.train()
        return self._means(scores)

    def _means(self, rows: list[EpochRow]) -> EpochRow:
        """Over all ranks, so that all come to the same decisions. An undefined value is left out."""
        shares: list[Any] = [rows] * self.recipe.devices
        if self.recipe.devices > 1:
            torch.distributed.all_gather_object(shares, rows)
        columns: dict[str, list[float]] = defaultdict(list)
        for row in (row for share in shares for row in share):
            for name, value in row.items():
                columns[name] += [] if value is None else [value]
        return {name: fmean(values) if values else None for name, values in columns.items()}

    def _add_row(self, row: EpochRow) -> None:
        self.history.append(row)
        self._record({f"epoch/{name}": value for name, value in row.items() if value is not None}, row["epoch"])

    def _record(self, values: dict[str, float], step: int) -> None:
        for logger in self.loggers:
            logger.log_metrics(values, step)
