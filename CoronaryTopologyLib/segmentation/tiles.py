"""Overlapping windows that cover a volume, and the share that each has in each of its voxels."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from .segmenter import Window

SIGMA = 1 / 8  # of a window's side


@dataclass(frozen=True, eq=False)
class Tile:
    box: tuple[slice, ...]
    shares: tuple[Tensor, ...]
    """Along each axis. Over all tiles, their products add up to 1 at every voxel."""

    def of(self, volume: Tensor) -> Tensor:
        x, y, z = self.box
        return volume[..., x, y, z]

    def blend(self, values: Tensor, total: Tensor) -> None:
        self.of(total).addcmul_(values, torch.einsum("x,y,z->xyz", *self.shares))

    def holds_any(self, indices: np.ndarray) -> bool:
        low, high = np.transpose([(side.start, side.stop) for side in self.box])
        return bool(((indices >= low) & (indices < high)).all(axis=1).any())


def tiles(shape: tuple[int, ...], window: Window, overlap: float, *, spread: bool = False) -> list[Tile]:
    """With Gaussian weights. The last on each axis ends with the volume; `spread` shares its extra overlap out."""
    axes = [_along(side, size, overlap, spread) for side, size in zip(shape, window, strict=True)]
    return [Tile(*zip(*each, strict=True)) for each in product(*axes)]


def _along(side: int, size: int, overlap: float, spread: bool) -> list[tuple[slice, Tensor]]:
    last = max(0, side - size)
    starts = [*range(0, last, int(size * (1 - overlap))), last]
    if spread:
        starts = np.linspace(0, last, len(starts)).round().astype(int).tolist()
    spans = [slice(start, start + size) for start in starts]
    bell, total = torch.signal.windows.gaussian(size, std=SIGMA * size)[:side], torch.zeros(side)
    for span in spans:
        total[span] += bell
    return [(span, bell / total[span]) for span in spans]
