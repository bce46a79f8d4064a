"""What a mask's values mean: one label, several, or probabilities."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from .channels import merged_channels
from .hollow import lumen_of_shell
from .image import Image
from .limits import MAX_LABELS, MAX_MASK_VOXELS, check_foreground
from .probabilities import THRESHOLD, as_probability, is_graded, not_a_mask
from .stored import StoredVolume, check_finite
from .voxels import VoxelSet, keys_of

ROUNDING = 1e-3  # scaled integers read as 0.9999999998
MOST_LISTED_LABELS = 30
BATCH_VOXELS = 1 << 15


@dataclass(frozen=True, eq=False)
class Foreground:
    voxels: VoxelSet
    labels: np.ndarray
    notes: tuple[str, ...] = ()
    probability: Image | None = None


def find_foreground(volume: StoredVolume, labels: Collection[int] = ()) -> Foreground:
    """The voxels with one of `labels`, or with any label if none is given."""
    if volume.channels > 1:
        return _of_channels(volume, labels)
    found = _of_labels(volume, labels)
    return _of_probabilities(volume, labels) if found is None else _filled(found, volume)


def _of_labels(volume: StoredVolume, labels: Collection[int]) -> Foreground | None:
    """None as soon as the values turn out to be no labels."""
    found: set[float] = set()
    keys, kept = [np.empty(0, np.int64)], [np.empty(0, np.uint8)]
    count = 0
    for at, values in _nonzero(volume):
        check_finite(values, volume.name)
        if values.dtype.kind == "f":
            values = values.astype(float)
            values = np.where(np.abs(values - np.rint(values)) <= ROUNDING, np.rint(values), values)
        found.update(np.unique(values).astype(float).tolist())
        if not _can_be_labels(found):
            return None
        if any(value % 1 for value in found):
            values = np.where(values % 1 > 0, np.sign(values), values)
        picked = np.isin(values, list(labels)) & (values > 0) if labels else values > 0
        keys.append(keys_of(volume.grid.indices_to_las(volume.unravel(at[picked]))))
        kept.append(values[picked].astype(np.min_scalar_type(int(max(1, *found)))))
        count += keys[-1].size
        check_foreground(count, volume.name, MAX_MASK_VOXELS)
    order = np.argsort(joined := np.concatenate(keys))
    voxels, values = VoxelSet(joined[order]), np.concatenate(kept)[order]
    if not labels and is_graded(voxels, values):
        return None
    return Foreground(voxels, values, _label_notes(found, labels, volume.name))


def _nonzero(volume: StoredVolume) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Positions and values, in batches that are worth a call each."""
    batch, start, count = [], 0, 0
    for slab in volume.slabs():
        at = np.flatnonzero(slab != 0)
        if slab.dtype.kind == "f":
            at = at[~(np.abs(slab[at]) <= ROUNDING)]
        batch.append((start + at, slab[at]))
        start, count = start + slab.size, count + at.size
        if count >= BATCH_VOXELS or (count and start == math.prod(volume.grid.shape)):
            yield np.concatenate([at for at, _ in batch]), np.concatenate([values for _, values in batch])
            batch, count = [], 0


def _can_be_labels(found: set[float]) -> bool:
    """Whole numbers, or a single value of any size. One negative value may mark what is outside or ignored."""
    if len(found) > MAX_LABELS or max(found) >= 2**63:
        return False
    positive = [value for value in found if value > 0]
    return len(found) - len(positive) <= 1 and (len(found) == 1 or all(value % 1 == 0 for value in found))


def _label_notes(found: set[float], labels: Collection[int], name: str) -> tuple[str, ...]:
    """Raises if the values leave nothing to read."""
    notes = [f"{name} has voxels of {value:g}, which are taken as background." for value in found if value < 0]
    present = sorted(value for value in found if value > 0)
    if notes and not present:
        raise InputError(f"{name} has no value but 0 and {min(found):g}. Save it with its foreground above zero.")
    if present and present[0] % 1:
        notes.append(f"{name} has the one value {present[0]:.4g}, which is taken as foreground, with the label 1.")
        present = [1]
    listed = ", ".join(f"{value:.0f}" for value in present)
    if len(present) > MOST_LISTED_LABELS:
        listed = f"{len(present)} values from {present[0]:.0f} to {present[-1]:.0f}"
    if labels and present and not set(present).intersection(labels):
        raise InputError(f"{name} has no label {' or '.join(map(str, labels))}. Its labels are: {listed}.")
    if len(present) > 1 and not labels:
        notes.append(f"{name} has several labels ({listed}); all are taken as foreground.")
    return tuple(notes)


def _of_probabilities(volume: StoredVolume, labels: Collection[int]) -> Foreground:
    scaled = as_probability(Image.of(volume))
    if scaled is None:
        raise not_a_mask(volume.name)
    if set(labels) - {1}:
        raise InputError(f"{volume.name} is a probability map, so it has no labels to pick from.")
    probability, scale = scaled
    voxels = _above_half(probability)
    span = "" if scale == 1 else f" from 0 to {scale}"
    note = f"{volume.name} is a probability map{span}; it is thresholded at {THRESHOLD * scale:g}."
    return Foreground(voxels, np.ones(len(voxels), np.uint8), (note,), probability)


def _of_channels(volume: StoredVolume, labels: Collection[int]) -> Foreground:
    merged = merged_channels(volume, labels)
    voxels = _above_half(merged.probability)
    found = merged.likeliest[tuple(voxels.indices.T)]
    return Foreground(voxels, found, (merged.note,), None if merged.is_one_hot else merged.probability)


def _above_half(probability: Image) -> VoxelSet:
    above = probability.values >= THRESHOLD
    check_foreground(int(np.count_nonzero(above)), probability.name, MAX_MASK_VOXELS)
    return VoxelSet.of(np.argwhere(above))


def _filled(found: Foreground, volume: StoredVolume) -> Foreground:
    lumen = lumen_of_shell(found.voxels, volume.grid.las.spacing_mm)
    if lumen is None:
        return found
    voxels = found.voxels | lumen
    labels = found.labels[KDTree(found.voxels.indices, balanced_tree=False).query(voxels.indices)[1]]
    note = f"{volume.name} was hollow, like a surface that is voxelised without filling. Its lumen is filled."
    return replace(found, voxels=voxels, labels=labels, notes=(*found.notes, note))
