"""To the network's grid and back, a plane at a time. Training and inference share these functions."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..input_names import located
from ..volumes.grid import Grid
from ..volumes.image import Image
from ..volumes.limits import MAX_FOREGROUND_VOXELS
from ..volumes.voxels import VoxelSet, keys_of
from .checkpoint import Preprocessing

MAX_NETWORK_VOXELS = 600_000_000  # at 1 mm, a whole body


def preprocess(cta: Image, preprocessing: Preprocessing, grid: Grid | None = None) -> tuple[np.ndarray, Grid]:
    """What a network sees, and the grid that it lies on: by default `network_grid`."""
    grid = grid or network_grid(cta.grid, preprocessing.spacing_mm)
    check_size(cta, grid.shape)
    values = resample(cta.values, cta.grid, grid)
    low, high = preprocessing.clip_hu
    np.clip(values, low, high, out=values)
    values -= low
    values /= high - low
    return values, grid


def check_size(cta: Image, network_shape: ArrayLike) -> None:
    if np.asarray(network_shape, float).prod() > MAX_NETWORK_VOXELS:
        extent = "×".join(f"{side:.0f}" for side in cta.grid.spacing_mm * cta.grid.shape)
        raise InputError(
            f"{located(cta.name)} spans {extent} mm, which is too large. Check its spacing, or crop it to the heart."
        )


def network_grid(native: Grid, spacing_mm: float, *, centred: bool = True) -> Grid:
    """An isotropic grid with the same axes, and the same centre or else the same first voxel."""
    steps = spacing_mm / native.spacing_mm
    shape = np.maximum(1, np.rint(native.shape / steps)).astype(int)
    to_native = np.diag([*steps, 1.0])
    if centred:
        to_native[:3, 3] = (np.subtract(native.shape, 1) - (shape - 1) * steps) / 2
    return Grid(tuple(shape.tolist()), native.affine @ to_native)


def resample(values: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """Linear interpolation between grids that share their axes."""
    result = np.empty(target.shape, np.float32)
    for level, plane in enumerate(_planes(values, source, target)):
        result[:, :, level] = plane
    return result


def foreground(margin: np.ndarray, source: Grid, target: Grid) -> VoxelSet:
    """Where the vessel's logit, less the background's, is positive on `target`: the argmax of interpolated logits."""
    keys, count = [], 0
    for level, plane in enumerate(_planes(margin, source, target)):
        second, first = np.divmod(np.flatnonzero(plane.T > 0), len(plane))
        keys.append(keys_of(np.column_stack([first, second, np.full(len(first), level)])))
        if (count := count + len(first)) > MAX_FOREGROUND_VOXELS:
            raise InputError(
                f"The network marks over {MAX_FOREGROUND_VOXELS:,} voxels as vessel, far more than any coronary tree. "
                "The model is barely trained, or does not suit this scan."
            )
    return VoxelSet.of_keys(np.concatenate(keys))


def _planes(values: np.ndarray, source: Grid, target: Grid) -> Iterator[np.ndarray]:
    rows, columns, levels = (_neighbours(source, target, axis) for axis in range(3))
    for low, high, share in zip(*levels, strict=True):
        plane = _blend(values[:, :, low], values[:, :, high], share)
        plane = _blend(plane[rows[0]], plane[rows[1]], rows[2][:, None]).T
        yield _blend(plane[columns[0]], plane[columns[1]], columns[2][:, None]).T


def _neighbours(source: Grid, target: Grid, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each index of `target` along an axis: the two of `source` that it lies between, and the second's share."""
    last, count = source.shape[axis] - 1, target.shape[axis]
    step = target.spacing_mm[axis] / source.spacing_mm[axis]
    at = np.clip(source.to_index(target.to_ras([0, 0, 0]))[axis] + np.arange(count) * step, 0, last)
    low = at.astype(int)
    return low, np.minimum(low + 1, last), (at - low).astype(np.float32)


def _blend(low: np.ndarray, high: np.ndarray, share: np.ndarray) -> np.ndarray:
    blended = np.subtract(high, low, dtype=np.float32)
    blended *= share
    blended += low
    return blended
