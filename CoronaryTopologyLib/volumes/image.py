"""A dense scalar volume: a CTA or a probability map."""

from dataclasses import dataclass

import numpy as np

from .grid import Grid
from .stored import StoredVolume


@dataclass(frozen=True, eq=False)
class Image:
    """`values` lie on `grid`, whose axes run Left, Anterior, Superior. `stored` is the grid as it came."""

    stored: Grid
    values: np.ndarray
    name: str = "the image"
    notes: tuple[str, ...] = ()

    @property
    def grid(self) -> Grid:
        return self.stored.las

    @classmethod
    def from_array(cls, array: np.ndarray, affine: np.ndarray, *, name: str = "the image") -> "Image":
        """`affine` takes the array's indices to RAS mm; any axis order will do."""
        return cls.of(StoredVolume.of_array(array, affine, name))

    @classmethod
    def of(cls, volume: StoredVolume) -> "Image":
        return cls(volume.grid, volume.grid.array_to_las(volume.dense()), volume.name, volume.notes)
