"""Augmented training patches, read from the cache without loading whole volumes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ..losses.points import batched
from .cache import CachedCase

INTENSITY_CHANGE = 0.1
VOLUMES = ("image", "label", "tube", "vesselness")
POINTS = ("stubs", "centreline")


class PatchBatch(NamedTuple):
    """Volumes are (B, X, Y, Z). A row of `stubs` or `centreline` is a point's sample, then its row in `targets`."""

    image: Tensor
    label: Tensor
    tube: Tensor
    vesselness: Tensor
    stubs: Tensor
    centreline: Tensor
    cases: tuple[str, ...]


class Patch(NamedTuple):
    volumes: dict[str, np.ndarray]
    points: dict[str, np.ndarray]
    """Each is (N, 5), and starts with x, y and z."""
    case: str


class Patches(Dataset):
    """An endless sequence in which patch n depends on the seed and n alone, whatever the workers, ranks or restarts.

    Cases take turns in a shuffled order. Each gives one patch centred on its vessel, then one centred off it.
    """

    def __init__(self, cases: Sequence[CachedCase], size: int, seed: int) -> None:
        self.cases, self.size, self.seed = cases, size, seed

    def __getitem__(self, number: int) -> Patch:
        lap, turn = divmod(number // 2, len(self.cases))
        case = self.cases[np.random.default_rng([self.seed, 0, lap]).permutation(len(self.cases))[turn]]
        rng = np.random.default_rng([self.seed, 1, number])
        return _augmented(_crop(case, _centre(case, rng, on_vessel=number % 2 == 0), self.size), rng)


def epoch_batches(epoch: int, patches: int, batch_size: int, rank: int, ranks: int) -> list[range]:
    """The numbers of one rank's patches. An epoch is rounded up, so that every rank has as many whole batches."""
    step = batch_size * ranks
    length = math.ceil(patches / step) * step
    starts = range(epoch * length + rank * batch_size, (epoch + 1) * length, step)
    return [range(start, start + batch_size) for start in starts]


def collate(patches: Sequence[Patch]) -> PatchBatch:
    volumes = {name: torch.from_numpy(np.stack([patch.volumes[name] for patch in patches])) for name in VOLUMES}
    points = {name: batched([patch.points[name] for patch in patches]) for name in POINTS}
    return PatchBatch(**volumes, **points, cases=tuple(patch.case for patch in patches))


def _centre(case: CachedCase, rng: np.random.Generator, *, on_vessel: bool) -> np.ndarray:
    if on_vessel:
        foreground = case.array("foreground")
        return foreground[rng.integers(len(foreground))]
    candidates = rng.integers(case.grid.shape, size=(8, 3))
    return candidates[case.array("label")[tuple(candidates.T)].argmin()]


def _crop(case: CachedCase, centre: np.ndarray, size: int) -> Patch:
    """Moved to lie inside the volume. A volume thinner than the patch repeats its ends, as in inference."""
    spare = np.subtract(case.grid.shape, size)
    start = np.where(spare < 0, -(-spare // 2), np.clip(centre - size // 2, 0, spare))
    box = tuple(slice(max(first, 0), first + size) for first in start)
    padding = [(max(-first, 0), max(first - last, 0)) for first, last in zip(start, spare, strict=True)]
    volumes = {name: np.pad(case.array(name)[box], padding, "edge") for name in VOLUMES}
    moved = {name: case.array(name) - [*start, 0, 0] for name in POINTS}
    points = {name: rows[((rows[:, :3] >= 0) & (rows[:, :3] < size)).all(axis=1)] for name, rows in moved.items()}
    return Patch(volumes, points, case.case.name)


def _augmented(patch: Patch, rng: np.random.Generator) -> Patch:
    """Flips, quarter turns in the axial plane, and changes of intensity, each with probability 0.5."""
    volumes, points = patch.volumes, {name: rows.copy() for name, rows in patch.points.items()}
    last = len(volumes["image"]) - 1
    for axis in np.flatnonzero(rng.random(3) < 0.5).tolist():
        volumes = {name: np.flip(values, axis) for name, values in volumes.items()}
        for rows in points.values():
            rows[:, axis] = last - rows[:, axis]
    for _ in range(rng.integers(1, 4) if rng.random() < 0.5 else 0):
        volumes = {name: np.rot90(values) for name, values in volumes.items()}
        for rows in points.values():
            rows[:, :2] = np.column_stack([last - rows[:, 1], rows[:, 0]])
    scale, shift = (rng.uniform(-INTENSITY_CHANGE, INTENSITY_CHANGE, 2) * (rng.random(2) < 0.5)).tolist()
    return Patch(volumes | {"image": volumes["image"].astype(np.float32) * (1 + scale) + shift}, points, patch.case)
