"""nnU-Net trainers that add a topology term. Imports are absolute, since nnU-Net may load this file on its own."""

from statistics import fmean
from typing import Any

from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
from torch import Tensor, nn

from CoronaryTopologyLib.errors import InputError
from training.losses.drop_in import DropInSkeletonRecallLoss, DropInSoftBCSLoss, DropInWeakestLinkLoss
from training.nnunet.schedule import FineTuneSchedule


class _WithTopologyTerm(nn.Module):
    def __init__(self, own: nn.Module, topology: nn.Module, weight: float) -> None:
        super().__init__()
        self.own, self.topology, self.weight = own, topology, weight
        self.terms: list[float] = []

    def forward(self, logits: Any, target: Any) -> Tensor:
        term = self.topology(logits, target)
        if term.requires_grad:
            self.terms.append(term.item())
        return self.own(logits, target) + self.weight * term


class _TopologyTrainer(nnUNetTrainer):
    topology_loss: type[nn.Module]
    schedule = FineTuneSchedule()
    mirror_axes: tuple[int, ...] = (0, 1, 2)
    """A model that tells left from right by its labels was trained with fewer, and must stay so."""

    def initialize(self) -> None:
        # Not in __init__, whose arguments nnU-Net inspects and changes from release to release.
        self.num_epochs, self.initial_lr = self.schedule.epochs, self.schedule.learning_rate
        self.num_iterations_per_epoch = self.schedule.steps
        self.num_val_iterations_per_epoch = max(1, self.schedule.steps // 5)
        self.save_every = 1
        super().initialize()

    def configure_rotation_dummyDA_mirroring_and_inital_patch_size(self) -> tuple:
        *others, _ = super().configure_rotation_dummyDA_mirroring_and_inital_patch_size()
        self.inference_allowed_mirroring_axes = self.mirror_axes or None
        return *others, self.mirror_axes or None

    def _build_loss(self) -> nn.Module:
        if self.label_manager.has_regions:
            raise InputError("This nnU-Net predicts overlapping regions. The topology losses need plain labels.")
        topology = self.topology_loss(ignore_label=self.label_manager.ignore_label)
        return _WithTopologyTerm(super()._build_loss(), topology, self.schedule.topology_weight)

    def on_train_epoch_end(self, train_outputs: list[dict]) -> None:
        super().on_train_epoch_end(train_outputs)
        term = fmean(self.loss.terms)
        self.loss.terms.clear()
        silent = "" if term else " (no patch held a junction or a vessel, so the loss did nothing)"
        self.print_to_log_file(f"topology_term {term:.4f}{silent}")


class nnUNetTrainerSoftBCS(_TopologyTrainer):
    topology_loss = DropInSoftBCSLoss


class nnUNetTrainerSkeletonRecall(_TopologyTrainer):
    topology_loss = DropInSkeletonRecallLoss


class nnUNetTrainerWeakestLink(_TopologyTrainer):
    """Ours, and not the paper's."""

    topology_loss = DropInWeakestLinkLoss
