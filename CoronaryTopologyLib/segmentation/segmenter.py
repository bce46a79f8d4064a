"""What every kind of model must do."""

from dataclasses import dataclass
from typing import Protocol

from torch import nn

from ..volumes.image import Image
from ..volumes.label_map import LabelMap

Window = tuple[int, ...]


@dataclass(frozen=True)
class Workload:
    passes: int
    """How often the network runs: windows × mirrors × folds."""
    window: Window
    least_window: Window
    """A small input that the network takes, on which its speed can be tried."""


class Segmenter(Protocol):
    network: nn.Module

    def workload(self, cta: Image) -> Workload: ...

    def predict(self, cta: Image, with_probability: bool) -> LabelMap:
        """On the CTA's own grid, and with no clean-up."""
        ...
