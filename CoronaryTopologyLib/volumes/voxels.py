"""Sparse sets of voxels, so that work follows the foreground and not the grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

# A key packs three indices into 21 bits each. Keys sort as a C array's voxels do, a step to a neighbour
# adds a constant, and indices may lie outside the grid.
STRIDES = np.array([1 << 42, 1 << 21, 1])
_BIAS = 1 << 20
FACE_STEPS = np.concatenate([-STRIDES, STRIDES])


def keys_of(indices: ArrayLike) -> np.ndarray:
    biased = np.asarray(indices, np.int64).reshape(-1, 3) + _BIAS
    return (biased[:, 0] << 42) | (biased[:, 1] << 21) | biased[:, 2]


@dataclass(frozen=True, eq=False)
class VoxelSet:
    """N voxels as sorted, unique keys. Arrays of length N elsewhere follow this order."""

    keys: np.ndarray

    @classmethod
    def of(cls, indices: ArrayLike) -> "VoxelSet":
        return cls.of_keys(keys_of(indices))

    @classmethod
    def of_keys(cls, keys: np.ndarray) -> "VoxelSet":
        ordered = np.sort(keys, axis=None, kind="stable")  # which merges the long sorted stretches that most have
        return cls(ordered.compress(np.diff(ordered, prepend=-1) != 0))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, selection: np.ndarray | slice) -> "VoxelSet":
        """The voxels picked by a boolean array, a slice or by ascending positions."""
        return VoxelSet(self.keys[selection])

    def __or__(self, other: "VoxelSet") -> "VoxelSet":
        return VoxelSet.of_keys(np.concatenate([self.keys, other.keys]))

    def __sub__(self, other: "VoxelSet") -> "VoxelSet":
        return self[~other.contains(self.keys)]

    @cached_property
    def indices(self) -> np.ndarray:
        """(N, 3)."""
        fields = [self.keys >> 42, (self.keys >> 21) & (2 * _BIAS - 1), self.keys & (2 * _BIAS - 1)]
        return np.stack(fields, axis=1, dtype=np.int32) - _BIAS

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's position in this set, or -1."""
        if not len(self):
            return np.full(np.shape(keys), -1)
        at = np.searchsorted(self.keys, keys)
        return np.where(self.keys.take(at, mode="clip") == keys, at, -1)

    def contains(self, keys: np.ndarray) -> np.ndarray:
        return self.find(keys) >= 0

    def dilated(self, times: int) -> "VoxelSet":
        """Grown with the 6-neighbour cross, past the grid's edge too."""
        grown = self
        for _ in range(times):
            grown = VoxelSet.of_keys(np.append(FACE_STEPS, 0)[:, None] + grown.keys)
        return grown

    @cached_property
    def exposed(self) -> np.ndarray:
        """(6, N): whether the neighbour at each of FACE_STEPS is background."""
        exposed = np.ones((6, len(self) + 1), bool)  # the last column takes the writes to "no neighbour"
        for axis, step in enumerate(STRIDES[:2]):
            after = self.find(self.keys + step)
            exposed[3 + axis, :-1], exposed[axis][after] = after < 0, False
        exposed[2, 1:-1] = exposed[5, :-2] = np.diff(self.keys) != 1
        return exposed[:, :-1]

    @cached_property
    def on_border(self) -> np.ndarray:
        """The positions of the voxels with a background face neighbour."""
        return np.flatnonzero(self.exposed.any(axis=0))

    @cached_property
    def border(self) -> "VoxelSet":
        return self[self.on_border]
