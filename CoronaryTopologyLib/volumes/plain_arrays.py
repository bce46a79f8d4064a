"""A mask from a bare array or tensor, with none of the repairs that a file gets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .image import Image
from .mask import Mask
from .probabilities import THRESHOLD
from .stored import StoredVolume
from .voxels import VoxelSet

DIRECTIONS = dict(zip("RASLPI", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
LOGITS_BELOW = -0.5  # interpolated probabilities may dip under 0, but never so far


def plain_mask(
    values: Any, spacing_mm: float | Sequence[float], axes: str, name: str, *, graded: bool = False
) -> Mask | None:
    """None if it holds NaN. With `graded`, the mask keeps probabilities or logits, to rank its voxels by."""
    array = _array(values, name)
    volume = StoredVolume.of_array(array, _affine(spacing_mm, axes), name, cropped=True)
    found, lowest, start = [], 0.0, 0
    for slab in volume.slabs():
        lowest = np.minimum(lowest, slab.min())
        found.append(start + np.flatnonzero(slab >= THRESHOLD if slab.dtype.kind == "f" else slab > 0))
        start += slab.size
    if np.isnan(lowest):
        return None
    is_logits = lowest < LOGITS_BELOW
    at = np.flatnonzero(array.ravel(volume.order) > 0) if is_logits else np.concatenate(found)
    is_graded = graded and array.dtype.kind == "f" and (is_logits or array.max() <= 1)
    probability = Image(volume.grid, volume.grid.array_to_las(array), name) if is_graded else None
    return Mask(volume.grid, VoxelSet.of(volume.grid.indices_to_las(volume.unravel(at))), name, (), probability)


def _array(values: Any, name: str) -> np.ndarray:
    """Batch and channel axes of length 1 are dropped."""
    if hasattr(values, "detach"):  # a tensor, on any device; numpy has no bfloat16
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() and values.element_size() < 4 else values).numpy()
    array = np.asarray(values)
    if array.ndim < 3 or array.size != np.prod(array.shape[-3:]):
        raise InputError(
            f"Give one 3D volume as {name}, not {array.shape}. For batches and channels, use "
            "training.metrics.TopologyMetric."
        )
    return array.reshape(array.shape[-3:])


def _affine(spacing_mm: float | Sequence[float], axes: str) -> np.ndarray:
    spacing = np.asarray(spacing_mm, float).ravel()
    if len(spacing) not in (1, 3) or not (spacing > 0).all():
        raise InputError(f"spacing_mm is {spacing_mm}. Give one positive number, or one for each of the three axes.")
    directions = [DIRECTIONS.get(code, np.zeros(3)) for code in axes]
    if len(directions) != 3 or not np.linalg.det(directions):
        raise InputError(f'axes is {axes!r}. Say where each axis points, with R or L, A or P, and S or I, as in "RAS".')
    affine = np.eye(4)
    affine[:3, :3] = np.transpose(directions) * spacing
    return affine
