"""One channel for each class, as a network writes them: one-hot, or softmax."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .image import Image
from .limits import MAX_LABELS
from .probabilities import THRESHOLD, scale_of
from .stored import StoredVolume, check_finite, several_volumes

SUM_TOLERANCE = 0.03  # float16 and bytes round each channel


@dataclass(frozen=True, eq=False)
class MergedChannels:
    probability: Image
    """Of any of the chosen classes."""
    likeliest: np.ndarray
    """The label of the likeliest of them, on the same grid. Channels are numbered from 1 without the background."""
    is_one_hot: bool
    note: str


def merged_channels(volume: StoredVolume, labels: Collection[int]) -> MergedChannels:
    background, scale = _background_and_scale(volume)
    label_of = np.insert(np.arange(1, volume.channels), background, 0)
    chosen = set(labels or label_of.tolist()) & set(range(1, volume.channels))
    if not chosen:
        raise InputError(
            f"{volume.name} has no label {' or '.join(map(str, labels))}. Its channels hold the labels 1 to "
            f"{volume.channels - 1}."
        )
    size = math.prod(volume.grid.shape)
    total, best, likeliest = np.zeros(size, np.float32), np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    is_one_hot = True
    for channel, span, slab in _slabs(volume):
        if label_of[channel] in chosen:
            share = slab / np.float32(scale)
            is_one_hot = is_one_hot and not ((share > 0) & (share < 1)).any()
            total[span] += share
            level = (share.clip(0, 1) * 255).astype(np.uint8)
            likeliest[span][level > best[span]] = label_of[channel]
            np.maximum(best[span], level, out=best[span])
    probability, likeliest = (
        volume.grid.array_to_las(flat.reshape(volume.grid.shape, order=volume.order)) for flat in (total, likeliest)
    )
    note = (
        f"{volume.name} has {volume.channels} {'one-hot' if is_one_hot else 'softmax'} channels; channel {background} "
        f"is taken as background{'' if is_one_hot else f', and the foreground is thresholded at {THRESHOLD}'}."
    )
    return MergedChannels(Image(volume.grid, probability, volume.name), likeliest, is_one_hot, note)


def _background_and_scale(volume: StoredVolume) -> tuple[int, int]:
    """Classes add up to one in every voxel, which the frames of a time series do not."""
    if volume.channels > MAX_LABELS:
        raise several_volumes(volume.name, (*volume.grid.shape, volume.channels))
    total, sums = np.zeros(math.prod(volume.grid.shape), np.float32), np.zeros(volume.channels)
    for channel, span, slab in _slabs(volume):
        check_finite(slab, volume.name)
        total[span] += slab
        sums[channel] += slab.sum(dtype=float)
    middle = float(total.min() + total.max()) / 2
    scale = scale_of(middle * (1 - SUM_TOLERANCE))
    if scale is None or max(scale - total.min(), total.max() - scale) > SUM_TOLERANCE * scale:
        raise several_volumes(volume.name, (*volume.grid.shape, volume.channels))
    return int(sums.argmax()), scale


def _slabs(volume: StoredVolume) -> Iterator[tuple[int, slice, np.ndarray]]:
    size, position = math.prod(volume.grid.shape), 0
    for slab in volume.slabs():
        channel, start = divmod(position, size)
        yield channel, slice(start, start + slab.size), slab
        position += slab.size
