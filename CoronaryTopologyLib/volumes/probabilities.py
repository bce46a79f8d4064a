"""Telling a probability map, on any of the usual scales, from labels and from an image."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .image import Image
from .voxels import FACE_STEPS, VoxelSet

THRESHOLD = 0.5
# Each scale, and the range of a map's highest value on it. Cubic interpolation overshoots.
SCALES = {1: (-0.5, 1.5), 100: (50, 100.5), 255: (100.5, 330), 1000: (990, 1000.5), 65535: (32768, 65535.5)}
LOWEST = -0.5
MOST_UNDECIDED = 0.2  # of the voxels; in a CT that is windowed to 8 bits, most are mid-grey
MOST_EXPOSED = 0.7  # of the highest value, which a soft edge keeps from the background
LEAST_TOUCHING = 0.8
MOST_SAMPLED = 200_000


def scale_of(highest: float) -> int | None:
    return next((scale for scale, (low, high) in SCALES.items() if low <= highest <= high), None)


def is_graded(voxels: VoxelSet, values: np.ndarray) -> bool:
    """Whether whole numbers are the steps of a soft edge. A label fills a region; a step lies against other steps."""
    if scale_of(float(values.max(initial=0))) in (None, 1) or values.min() == values.max():
        return False
    if voxels.border.contains(voxels.keys[values == values.max()]).mean() > MOST_EXPOSED:
        return False
    lower = np.flatnonzero(values < values.max())
    lower = lower[:: 1 + len(lower) // MOST_SAMPLED]
    neighbours = voxels.find(voxels.keys[lower, None] + FACE_STEPS)
    touches = ((neighbours >= 0) & (values[neighbours] != values[lower, None])).any(axis=1)
    _, step, counts = np.unique(values[lower], return_inverse=True, return_counts=True)
    return bool(np.median(np.bincount(step, touches) / counts) > LEAST_TOUCHING)


def as_probability(image: Image) -> tuple[Image, int] | None:
    """The image from 0 to 1, and the scale that it had. None if it is no probability map."""
    scale = scale_of(float(image.values.max()))
    if scale is None or image.values.min() < LOWEST * scale:
        return None
    if scale == 1:
        return image, 1
    values = image.values / np.float32(scale)
    sample = np.abs(values[::2, ::2, ::2])
    return None if np.mean((sample > 0.1) & (sample < 0.9)) > MOST_UNDECIDED else (replace(image, values=values), scale)


def not_a_mask(name: str) -> InputError:
    return InputError(
        f"{name} is not a mask: its values are neither labels nor probabilities, so it looks like a CT or another "
        "image. Give its segmentation instead; a probability map must run from 0 to 1, 100 or 255."
    )
