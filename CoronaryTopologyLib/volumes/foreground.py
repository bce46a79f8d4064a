"""What a mask's values mean: one label, several, or probabilities."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .image import Image
from .limits import MAX_LABELS, MAX_MASK_VOXELS, check_foreground
from .stored import StoredVolume, check_finite
from .voxels import VoxelSet, keys_of

ROUNDING = 1e-3  # scaled integers read as 0.9999999998
MOST_LISTED_LABELS = 30
PROBABILITY_THRESHOLD = 0.5
PROBABILITY_RANGE = (-0.5, 1.5)  # cubic interpolation overshoots 0 and 1


@dataclass(frozen=True, eq=False)
class Foreground:
    voxels: VoxelSet
    labels: np.ndarray
    notes: tuple[str, ...] = ()
    probability: Image | None = None


def find_foreground(volume: StoredVolume, labels: Collection[int] = ()) -> Foreground:
    """The voxels with one of `labels`, or with any label if none is given."""
    found: set[int] = set()
    pieces = [np.empty(0, np.int64)]
    kept = [np.empty(0, np.uint8)]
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
            picked = np.isin(whole, list(labels)) if labels else slice(None)
            indices = volume.unravel(start + at[picked])
            kept.append(whole[picked].astype(np.min_scalar_type(max(found))))
            pieces.append(keys_of(volume.grid.indices_to_las(indices)))
            count += pieces[-1].size
            check_foreground(count, volume.name, MAX_MASK_VOXELS)
        start += slab.size
    listed = ", ".join(map(str, sorted(found))) or "none"
    if len(found) > MOST_LISTED_LABELS:
        listed = f"{len(found)} values from {min(found)} to {max(found)}"
    if labels and found and not found.intersection(labels):
        raise InputError(f"{volume.name} has no label {' or '.join(map(str, labels))}. Its labels are: {listed}.")
    merged = len(found) > 1 and not labels
    note = f"{volume.name} has several labels ({listed}); all are taken as foreground."
    if len(found) > MOST_LISTED_LABELS:
        note += " If they are probabilities, scale them to run from 0 to 1."
    notes = (note,) if merged else ()
    keys = np.concatenate(pieces)
    order = np.argsort(keys)
    return Foreground(VoxelSet(keys[order]), np.concatenate(kept)[order], notes)


def _threshold(volume: StoredVolume, labels: Collection[int]) -> Foreground:
    probability = Image.of(volume)
    if probability.values.min() < PROBABILITY_RANGE[0] or probability.values.max() > PROBABILITY_RANGE[1]:
        raise _not_a_mask(volume.name)
    if set(labels) - {1}:
        raise InputError(f"{volume.name} is a probability map, so it has no labels to pick from.")
    above = probability.values >= PROBABILITY_THRESHOLD
    check_foreground(int(np.count_nonzero(above)), volume.name, MAX_MASK_VOXELS)
    note = f"{volume.name} is a probability map; it is thresholded at {PROBABILITY_THRESHOLD}."
    voxels = VoxelSet.of(np.argwhere(above))
    return Foreground(voxels, np.ones(len(voxels), np.uint8), (note,), probability)


def _not_a_mask(name: str) -> InputError:
    return InputError(
        f"{name} is not a mask: its values are neither labels nor probabilities, so it looks like a CT or another "
        "image. Give its segmentation instead; a probability map must run from 0 to 1."
    )
