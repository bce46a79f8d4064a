"""An edit touches one piece of a mask. What was made of the others can be kept from one version to the next."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from ..volumes.voxels import VoxelSet
from .components import label_pieces

SMALLEST_KEPT_VOXELS = 500
KEPT_PIECES = 32

PieceMemory = dict[tuple[Hashable, bytes], VoxelSet]
_MEMORY: ContextVar[PieceMemory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering_pieces(memory: PieceMemory) -> Iterator[None]:
    """Within this block, thinning skips the pieces that `memory` holds, and adds the others to it."""
    token = _MEMORY.set(memory)
    try:
        yield
    finally:
        _MEMORY.reset(token)


def by_piece(reduce: Callable[[VoxelSet], VoxelSet], voxels: VoxelSet, kind: Hashable) -> VoxelSet:
    """`reduce(voxels)`, for a function that keeps part of each piece and treats each alone. `kind` names it."""
    if (memory := _MEMORY.get()) is None:
        return reduce(voxels)
    labels = label_pieces(voxels)
    large = np.flatnonzero(np.bincount(labels) >= SMALLEST_KEPT_VOXELS)
    keys = {label: (kind, voxels.keys[labels == label].tobytes()) for label in large[:KEPT_PIECES]}
    known = {label: memory.pop(key) for label, key in keys.items() if key in memory}
    fresh = reduce(voxels[~np.isin(labels, list(known))])
    fresh_labels = labels[voxels.find(fresh.keys)]
    for label, key in keys.items():
        memory[key] = known[label] if label in known else fresh[fresh_labels == label]
    for oldest in list(memory)[:-KEPT_PIECES]:
        del memory[oldest]
    return VoxelSet.of_keys(np.concatenate([each.keys for each in (fresh, *known.values())]))
