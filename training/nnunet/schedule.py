"""How an nnU-Net is fine-tuned. Imports no torch."""

from dataclasses import dataclass

from training.losses.table import LossFacts


@dataclass(frozen=True)
class FineTuneSchedule:
    epochs: int = LossFacts.epochs
    steps: int = 250
    """In an epoch, as in nnU-Net."""
    learning_rate: float = 1e-3
    """A tenth of the rate at which nnU-Net starts from random weights."""
    topology_weight: float = LossFacts.topology_weight / LossFacts.dice_weight
    """The paper's ratio: it weighs Dice and cross-entropy by a half, and nnU-Net by one."""
