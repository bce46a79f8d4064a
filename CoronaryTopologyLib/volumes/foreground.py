"""What a mask's values mean: one label, several, or probabilities."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .limits import MAX_LABELS, check_foreground
from .stored import StoredVolume, check_finite

ROUNDING = 1e-3  # scaled integers read as 0.9999999998
PROBABILITY_THRESHOLD = 0.5
PROBABILITY_RANGE = (-0.5, 1.5)  # cubic interpolation overshoots 0 and 1


@dataclass(frozen=True, eq=False)
class Foreground:
    indices: np.ndarray
    """(N, 3), on the stored grid."""
    notes: tuple[str, ...] = ()
    probability: np.ndarray | None = None


def find_foreground(volume: StoredVolume, labels: Collection[int] = ()) -> Foreground:
    """The voxels with one of `labels`, or with any label if none is given."""
    found: set[int] = set()
    pieces = [np.empty(0, np.int64)]
    start = count = 0
    for slab in volume.slabs():
        at = np.flatnonzero(~(np.abs(slab) <= ROUNDING) if slab.dtype.kind == "f" else slab != 0)
        if at.size:
            values = slab[at].astype(float)
            check_finite(values, volume.name)
            whole = np.rint(values)
            if np.abs(values - whole).max() > ROUNDING:
                return _threshold(volume, labels)
            found.update(np.unique(whole).astype(int).tolist())
            if min(found) < 0 or len(found) > MAX_LABELS:
                raise _not_a_mask(volume.name)
            pieces.append(start + (at[np.isin(whole, list(labels))] if labels else at))
            count += pieces[-1].size
            check_foreground(count, volume.name)
        start += slab.size
    listed = ", ".join(map(str, sorted(found))) or "none"
    if labels and found and not found.intersection(labels):
        raise InputError(f"{volume.name} has no label {' or '.join(map(str, labels))}. Its labels are: {listed}.")
    merged = len(found) > 1 and not labels
    notes = (f"{volume.name} has several labels ({listed}); all are taken as foreground.",) if merged else ()
    return Foreground(volume.unravel(np.concatenate(pieces)), notes)


def _threshold(volume: StoredVolume, labels: Collection[int]) -> Foreground:
    probability = volume.dense()
    if probability.min() < PROBABILITY_RANGE[0] or probability.max() > PROBABILITY_RANGE[1]:
        raise _not_a_mask(volume.name)
    if set(labels) - {1}:
        raise InputError(f"{volume.name} is a probability map, so it has no labels to pick from.")
    above = probability >= PROBABILITY_THRESHOLD
    check_foreground(int(np.count_nonzero(above)), volume.name)
    note = f"{volume.name} is a probability map; it is thresholded at {PROBABILITY_THRESHOLD}."
    return Foreground(np.argwhere(above), (note,), probability)


def _not_a_mask(name: str) -> InputError:
    return InputError(
        f"{name} is not a mask: its values are neither labels nor probabilities, so it looks like a CT or another "
        "image. Give its segmentation instead."
    )
