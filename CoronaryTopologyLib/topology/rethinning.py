"""Thinning an edited mask again only around the edit, with exactly the voxels of thinning it whole.

The pass in which a voxel goes depends only on the passes in which its neighbours go. So a box around the edit is
thinned alone. If a shell two voxels thick within it goes just as it did before the edit, then the new passes inside the
shell and the old ones outside it obey that rule everywhere, and so are those of the whole mask.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from ..volumes.voxels import VoxelSet

REACHES = (10, 24)
"""How far from the edit the shell is tried, in voxels. The box reaches twice as far, as its own cuts disturb too."""
KEPT_VERSIONS = 2  # a prediction and its reference

Peel = Callable[[VoxelSet, np.ndarray], np.ndarray]
"""From voxels and the turn of each, to the pass in which each goes."""


class Peeled(NamedTuple):
    voxels: VoxelSet
    turns: np.ndarray
    passes: np.ndarray


ThinningMemory = dict[Hashable, list[Peeled]]
_MEMORY: ContextVar[ThinningMemory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering_thinning(memory: ThinningMemory) -> Iterator[None]:
    """Within this block, thinning starts from the masks that `memory` holds, and keeps the latest in it."""
    token = _MEMORY.set(memory)
    try:
        yield
    finally:
        _MEMORY.reset(token)


def passes_of(peel: Peel, voxels: VoxelSet, turns: np.ndarray, kind: Hashable) -> np.ndarray:
    """`peel(voxels, turns)`. `kind` tells one `peel` from another."""
    if (memory := _MEMORY.get()) is None or not len(voxels):
        return peel(voxels, turns)
    versions = memory.setdefault(kind, [])
    patched = (_patched(peel, voxels, turns, earlier) for earlier in versions)
    passes = next((each for each in patched if each is not None), None)
    passes = peel(voxels, turns) if passes is None else passes
    memory[kind] = [Peeled(voxels, turns, passes), *versions][:KEPT_VERSIONS]
    return passes


def _patched(peel: Peel, voxels: VoxelSet, turns: np.ndarray, earlier: Peeled) -> np.ndarray | None:
    """None if the edit, or what it disturbs, is too large for this to pay."""
    before = earlier.voxels.find(voxels.keys)
    same = (before >= 0) & (earlier.turns[before] == turns)
    passes = earlier.passes[before]
    edited = np.concatenate([voxels.indices[~same], np.delete(earlier.voxels.indices, before[same], axis=0)])
    if not len(edited):
        return passes
    apart = np.zeros(len(voxels), np.int32)
    for along, low, high in zip(voxels.indices.T, edited.min(axis=0), edited.max(axis=0), strict=True):
        apart = np.maximum(apart, np.maximum(low - along, along - high))
    for reach in REACHES:
        box = np.flatnonzero(apart <= 2 * reach)
        if len(box) > len(voxels) / 2:
            break
        local = peel(voxels[box], turns[box])
        shell, inside = np.isin(apart[box], (reach, reach + 1)), apart[box] < reach
        if np.array_equal(local[shell], passes[box[shell]]):
            passes[box[inside]] = local[inside]
            return passes
    return None
