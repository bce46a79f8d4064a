"""A volume as its file or array holds it, before we know what its values mean."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
from .grid import Grid
from .limits import MAX_GRID_VOXELS, check_grid

SLAB_VOXELS = 1 << 18  # small enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class StoredVolume:
    name: str
    grid: Grid
    slabs: Callable[[], Iterator[np.ndarray]]
    """Yields all values in flat pieces, so that a mask is read without holding its grid."""
    order: Literal["C", "F"] = "F"
    """`F` if the first axis runs fastest through the slabs, `C` if the last does."""
    notes: tuple[str, ...] = ()
    channels: int = 1
    """They follow one another through the slabs, and no slab holds parts of two."""

    @classmethod
    def of_array(cls, array: np.ndarray, affine: np.ndarray, name: str, *, cropped: bool = False) -> "StoredVolume":
        if np.shape(affine) != (4, 4):
            raise InputError(f"The affine of {name} has shape {np.shape(affine)}; give the 4×4 voxel-to-RAS matrix.")
        grid = checked_grid(array.shape, np.array(affine, float), name, cropped=cropped, channels=True)
        check_dtype(array.dtype, name)
        order: Literal["C", "F"] = "F" if abs(array.strides[0]) < abs(array.strides[2]) else "C"

        def slabs() -> Iterator[np.ndarray]:
            for channel in np.ndindex(array.shape[3:]):
                flat = array[(..., *channel)].ravel(order)
                yield from (flat[start : start + SLAB_VOXELS] for start in range(0, flat.size, SLAB_VOXELS))

        return cls(name, grid, slabs, order, channels=math.prod(array.shape[3:]))

    def unravel(self, positions: np.ndarray) -> np.ndarray:
        """(N, 3) indices of positions counted through the slabs."""
        return np.stack(np.unravel_index(positions, self.grid.shape, self.order), axis=1)

    def dense(self) -> np.ndarray:
        """All values as float32, on `grid`."""
        if self.channels > 1:
            raise several_volumes(self.name, (*self.grid.shape, self.channels))
        flat = np.empty(math.prod(self.grid.shape), np.float32)
        start = 0
        for slab in self.slabs():
            check_finite(slab, self.name)
            flat[start : start + slab.size] = slab
            start += slab.size
        return flat.reshape(self.grid.shape, order=self.order)


def checked_grid(
    shape: Sequence[int], affine: np.ndarray, name: str, *, cropped: bool = False, channels: bool = False
) -> Grid:
    """A 3D volume may have `channels`. Only one `cropped` to its foreground may be a single slice thick."""
    size = "×".join(map(str, shape))
    if len(shape) < 3 or min(shape[:3]) < (1 if cropped else 2):
        raise InputError(f"{name} is a 2D image ({size}). Give the whole 3D volume.")
    if math.prod(shape[3:]) != 1 and not (channels and 0 < math.prod(shape) <= MAX_GRID_VOXELS):
        raise several_volumes(name, shape)
    grid = Grid(tuple(int(side) for side in shape[:3]), affine)
    check_grid(grid, name)
    return grid


def several_volumes(name: str, shape: Sequence[int]) -> InputError:
    return InputError(
        f"{name} is a time series or has several channels ({'×'.join(map(str, shape))}). Save one 3D volume of it. "
        "A mask may have a channel for each class on its last axis, if they add up to 1 with the background's."
    )


def check_dtype(dtype: np.dtype, name: str) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"{name} holds colours or complex numbers. Save it with one real number per voxel.")


def check_finite(values: np.ndarray, name: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(f"{name} has NaN or infinite voxels. Replace them, or export the volume again.")
