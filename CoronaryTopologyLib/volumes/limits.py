"""The largest inputs that we take. Past them we refuse at once instead of running out of memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..errors import InputError
from .grid import Grid

MAX_GRID_VOXELS = 4_000_000_000
MAX_GRID_SIDE = 16_384
MAX_MASK_VOXELS = 40_000_000  # a myocardium in a photon-counting scan
MAX_FOREGROUND_VOXELS = 8_000_000  # of arteries
MAX_LABELS = 200
SPACING_RANGE_MM = (0.01, 20.0)


def check_grid(grid: Grid, name: str) -> None:
    size = "×".join(map(str, grid.shape))
    if math.prod(grid.shape) > MAX_GRID_VOXELS or max(grid.shape) > MAX_GRID_SIDE:
        raise InputError(
            f"{name} claims a grid of {size} voxels. The limit is {MAX_GRID_VOXELS:,} voxels and "
            f"{MAX_GRID_SIDE:,} a side. If the header is right, crop the volume to the heart."
        )
    if not np.isfinite(grid.affine).all() or not grid.spacing_mm.all() or abs(np.linalg.det(grid.directions)) < 0.5:
        raise InputError(f"{name} has no usable geometry: its axes are missing or nearly parallel. Export it again.")
    finest, coarsest = SPACING_RANGE_MM
    if grid.spacing_mm.min() < finest or grid.spacing_mm.max() > coarsest:
        raise InputError(
            f"{name} has voxels of {'×'.join(f'{side:.3g}' for side in grid.spacing_mm)} mm, outside "
            f"{finest:g} to {coarsest:g} mm. Correct the spacing or the units in its header."
        )


def check_foreground(voxel_count: float, name: str, limit: int = MAX_FOREGROUND_VOXELS) -> None:
    if voxel_count > limit:
        raise InputError(
            f"{name} has more than {limit:,} foreground voxels, the limit, so it holds more than it should. "
            "If it has several labels, pick the right ones with --label."
        )


@contextmanager
def within_memory(name: str) -> Iterator[None]:
    """For an input that is within the limits, on a machine that cannot hold it."""
    try:
        yield
    except MemoryError:
        raise InputError(
            f"There is not enough memory for {name}. If it holds more than it should, pick labels with --label or "
            "crop it to the heart; otherwise allow more memory."
        ) from None
