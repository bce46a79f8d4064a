"""A binary segmentation."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from ..input_names import path_of
from .doubts import grid_doubts
from .foreground import Foreground, find_foreground
from .grid import Grid
from .image import Image
from .provenance import UNFIT_FOR_PATIENTS, Provenance
from .stored import StoredVolume
from .voxels import VoxelSet

GUESS_REACH_MM = 3.0  # a join is drawn through its guessed place


@dataclass(frozen=True, eq=False)
class Mask:
    """A segmentation's foreground voxels and where they lie. Make one with `read_mask` or `Mask.from_array`.

    `voxels` index `grid`, whose axes run Left, Anterior, Superior. `stored` is the grid as it came.
    """

    stored: Grid
    voxels: VoxelSet
    name: str = "the mask"
    notes: tuple[str, ...] = ()
    probability: Image | None = None
    earlier_doubts: tuple[str, ...] = ()
    """The `doubts` that `stored` does not show, such as those of the grid from which it was resampled."""
    may_be_ras: bool = False
    """Its file is a surface that does not name its coordinates, and was read as LPS."""
    provenance: Provenance = Provenance()  # noqa: RUF009 (frozen)
    """Goes into every file that is written from this mask."""

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Why no decision from this mask can be negative, as clauses that can follow "because"."""
        return tuple(dict.fromkeys(self.earlier_doubts + grid_doubts(self.stored, self.name) + self._stray_guesses()))

    def with_provenance(self, more: Provenance) -> "Mask":
        notes = self.notes
        if more.by_phantom_model and not any(UNFIT_FOR_PATIENTS in note for note in notes):
            notes += (f"{self.name} was made by a model that was {UNFIT_FOR_PATIENTS}.",)
        return replace(self, notes=notes, provenance=self.provenance | more)

    def _stray_guesses(self) -> tuple[str, ...]:
        """Another program may move a mask and keep its header's other fields. Any artery may then hold the guess."""
        if places := self.provenance.guessed_ras_mm:
            points = self.grid.to_ras(self.voxels.indices)
            if any(np.linalg.norm(points - each, axis=1).min(initial=np.inf) > GUESS_REACH_MM for each in places):
                return (f"the width of a join in {self.name} is a guess, and its place is on none of the vessels",)
        return ()

    @property
    def grid(self) -> Grid:
        return self.stored.las

    @classmethod
    def from_array(
        cls, array: np.ndarray, affine: np.ndarray, *, name: str = "the mask", labels: Collection[int] = ()
    ) -> "Mask":
        """A mask from a 3D array of labels or probabilities, in any axis order.

        `affine` is the 4×4 matrix from the array's indices to RAS mm, as nibabel gives it. `labels` picks the
        values that count as foreground; by default all but zero do. `name` stands for the mask in messages.
        """
        volume = StoredVolume.of_array(np.asarray(array), affine, name, cropped=True)
        return cls.of(volume, find_foreground(volume, labels))

    @classmethod
    def of(cls, volume: StoredVolume, found: Foreground) -> "Mask":
        return cls(volume.grid, found.voxels, volume.name, volume.notes + found.notes, found.probability)

    @property
    def array(self) -> np.ndarray:
        """A new boolean array, in the axis order of the file or the array that the mask came from."""
        return np.ascontiguousarray(self.stored.array_from_las(self.to_array()))

    @property
    def affine(self) -> np.ndarray:
        """From the indices of `array` to RAS mm."""
        return self.stored.affine.copy()

    @property
    def spacing_mm(self) -> tuple[float, ...]:
        """Along each axis of `array`."""
        return tuple(self.stored.spacing_mm.tolist())

    def save(self, path: str | PathLike[str]) -> None:
        """As NIfTI, NRRD or MetaImage, by the ending. A file of yours in its place is set aside, never lost."""
        from ..outputs import FileSet, writing
        from .writing import write_mask

        files = FileSet(Path(path), inputs=[path_of(self.name)], named_by_user=True)
        with writing(files) as (scratch,):
            write_mask(self, scratch / files.main.name)

    def to_array(self) -> np.ndarray:
        """Internal: the whole of `grid`, whose axes may not be those of `array` and `affine`."""
        array = np.zeros(self.grid.shape, bool)
        indices = self.voxels.indices
        array[tuple(indices[self.grid.holds(indices)].T)] = True
        return array
