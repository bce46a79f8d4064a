"""Connected pieces and enclosed cavities, found on runs of voxels along the last axis."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..volumes.voxels import STRIDES, VoxelSet

PLANE, ROW, _ = STRIDES
_PIECES: WeakKeyDictionary[VoxelSet, np.ndarray] = WeakKeyDictionary()


def label_pieces(voxels: VoxelSet) -> np.ndarray:
    """(N,): each voxel's 26-connected piece, numbered from 0. It is kept while `voxels` lives, and is read-only."""
    if voxels not in _PIECES:
        firsts, lasts = runs_of(voxels)
        labels = _label_runs(firsts, lasts, (ROW, PLANE - ROW, PLANE, PLANE + ROW), reach=1)
        _PIECES[voxels] = np.repeat(labels, lasts - firsts + 1)
        _PIECES[voxels].flags.writeable = False
    return _PIECES[voxels]


def split_by(voxels: VoxelSet, labels: np.ndarray) -> list[VoxelSet]:
    """The voxels of label 0, of label 1 and so on."""
    order = np.argsort(labels, kind="stable")
    return [voxels[part] for part in np.split(order, np.cumsum(np.bincount(labels)))[:-1]]


def fill_cavities(voxels: VoxelSet) -> VoxelSet:
    """With the background that no path of face neighbours leads out of."""
    firsts, lasts = runs_of(voxels)
    # A cavity is made of hollows: stretches of background between two runs of one row.
    between = np.flatnonzero(lasts[:-1] // ROW == firsts[1:] // ROW)
    starts, ends = lasts[between] + 1, firsts[between + 1] - 1
    labels = _label_runs(starts, ends, (ROW, PLANE), reach=0)
    leaks = np.zeros(len(starts), bool)
    for step in (ROW, -ROW, PLANE, -PLANE):
        row = (starts + step) // ROW
        before = voxels.keys[(np.searchsorted(voxels.keys, starts + step, "right") - 1).clip(min=0)]
        after = voxels.keys[np.searchsorted(voxels.keys, ends + step).clip(max=len(voxels) - 1)]
        leaks |= (before // ROW != row) | (before > starts + step) | (after // ROW != row) | (after < ends + step)
    enclosed = ~np.isin(labels, labels[leaks])
    if not enclosed.any():
        return voxels
    return voxels | VoxelSet(_ranges(starts[enclosed], ends[enclosed] + 1))


def runs_of(voxels: VoxelSet) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last key of each run."""
    keys = voxels.keys
    lasts = np.flatnonzero(keys[1:] - keys[:-1] != 1)
    return np.append(keys[:1], keys.take(lasts + 1)), np.append(keys.take(lasts), keys[-1:])


def _label_runs(firsts: np.ndarray, lasts: np.ndarray, row_steps: tuple[int, ...], reach: int) -> np.ndarray:
    low = np.column_stack([np.searchsorted(lasts, firsts + (step - reach)) for step in row_steps])
    high = np.column_stack([np.searchsorted(firsts, lasts + (step + reach), "right") for step in row_steps])
    touched = _ranges(low.ravel(), high.ravel()).astype(np.int32)
    rows = np.append(0, np.cumsum(high - low)[len(row_steps) - 1 :: len(row_steps)]).astype(np.int32)
    graph = csr_array((np.ones(len(touched)), touched, rows), shape=(len(firsts), len(firsts)))
    return connected_components(graph, directed=False)[1]


def _ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All of range(start, stop), joined."""
    counts = stops - starts
    return np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
