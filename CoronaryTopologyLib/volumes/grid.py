"""Geometry as one matrix."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

import numpy as np
from numpy.typing import ArrayLike

from ..settings import Position

LAS_SIGNS = np.array([-1, 1, 1])
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # and back


@dataclass(frozen=True, eq=False)
class Grid:
    """A shape, and the 4×4 affine from voxel index to RAS mm."""

    shape: tuple[int, ...]
    affine: np.ndarray

    @cached_property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def directions(self) -> np.ndarray:
        """(3, 3): column n is the unit vector of array axis n."""
        return self.affine[:3, :3] / self.spacing_mm

    @property
    def voxel_mm3(self) -> float:
        return float(np.prod(self.spacing_mm))

    @property
    def corners_ras_mm(self) -> np.ndarray:
        """(8, 3): the centres of the corner voxels."""
        return self.to_ras(list(product(*((0, side - 1) for side in self.shape))))

    def to_ras(self, indices: ArrayLike) -> np.ndarray:
        return np.asarray(indices) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_index(self, ras_mm: ArrayLike) -> np.ndarray:
        """Fractional indices."""
        return (np.asarray(ras_mm) - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def holds(self, indices: np.ndarray) -> np.ndarray:
        return np.all((indices >= 0) & (indices < self.shape), axis=-1)

    @cached_property
    def _las_axes(self) -> tuple[list[int], np.ndarray]:
        """The array axes nearest to Left, Anterior and Superior, and whether each of them runs backwards."""
        order = list(max(permutations(range(3)), key=lambda axes: np.abs(self.directions[range(3), axes]).sum()))
        return order, self.directions[range(3), order] * LAS_SIGNS < 0

    @cached_property
    def las(self) -> "Grid":
        """The same voxels, indexed towards Left, Anterior and Superior. Thinning depends on axis order."""
        order, flipped = self._las_axes
        shape = np.array(self.shape)[order]
        affine = self.affine[:, [*order, 3]].astype(float)
        affine[:, 3] += affine[:, :3] @ (flipped * (shape - 1))
        affine[:, :3] *= np.where(flipped, -1, 1)
        return Grid(tuple(shape.tolist()), affine)

    def indices_to_las(self, indices: np.ndarray) -> np.ndarray:
        order, flipped = self._las_axes
        return np.where(flipped, np.array(self.las.shape) - 1 - indices[:, order], indices[:, order])

    def indices_from_las(self, indices: np.ndarray) -> np.ndarray:
        order, flipped = self._las_axes
        return np.where(flipped, np.array(self.las.shape) - 1 - indices, indices)[:, np.argsort(order)]

    def array_to_las(self, array: np.ndarray) -> np.ndarray:
        """A view of an array on this grid, indexed as `las` is."""
        order, flipped = self._las_axes
        return np.flip(array.transpose(order), tuple(np.flatnonzero(flipped)))

    def array_from_las(self, array: np.ndarray) -> np.ndarray:
        order, flipped = self._las_axes
        return np.flip(array, tuple(np.flatnonzero(flipped))).transpose(np.argsort(order))


def as_position(ras_mm: ArrayLike) -> Position:
    """A position as results hold it, to a hundredth of a mm."""
    right, anterior, superior = (np.round(np.asarray(ras_mm, float), 2) + 0.0).tolist()
    return right, anterior, superior
