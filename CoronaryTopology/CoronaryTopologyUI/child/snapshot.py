"""A volume on its way between the scene and the library."""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from CoronaryTopologyLib.volumes.formats import volume_ending
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.provenance import Provenance
from CoronaryTopologyLib.volumes.reading import open_volume


@dataclass(frozen=True, eq=False)
class Snapshot:
    name: str
    array: np.ndarray
    """Indexed i, j, k."""
    affine: np.ndarray
    """From those indices to RAS mm."""
    cropped: bool = False
    full_grid: Grid | None = None
    """What a `cropped` array was cut from, where that is known."""
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    file: Path | None = None
    """Where it was read from."""
    labels: tuple[int, ...] = ()
    """What the values 1, 2 and so on stand for. Slicer makes a segment of each value, even of -1 or a probability."""
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def of_image(cls, image: Image, name: str) -> "Snapshot":
        return cls(name, image.stored.array_from_las(image.values), image.stored.affine, notes=image.notes)

    @classmethod
    def of_mask(cls, mask: Mask, name: str, labels: np.ndarray | int = 1) -> "Snapshot":
        indices = mask.stored.indices_from_las(mask.voxels.indices)
        first, last = (indices.min(axis=0), indices.max(axis=0)) if len(indices) else np.zeros((2, 3), int)
        array = np.zeros(last - first + 1, np.uint8, order="F")
        array[tuple((indices - first).T)] = labels
        affine = shifted(mask.stored.affine, first)
        return cls(name, array, affine, True, mask.stored, mask.notes, mask.earlier_doubts, provenance=mask.provenance)

    def to_mask(self) -> Mask:
        from CoronaryTopologyLib.volumes.segments import on_full_grid

        array = np.array([0, *self.labels], np.int32)[self.array] if self.labels else self.array
        mask = Mask.from_array(array, self.affine, name=self.name)
        mask = replace(
            mask, notes=self.notes + self._checked_file() + mask.notes, earlier_doubts=self.doubts + mask.earlier_doubts
        ).with_provenance(self.provenance)
        return on_full_grid(mask, self.full_grid) if self.cropped else mask

    def to_image(self) -> Image:
        return replace(
            Image.from_array(self.array, self.affine, name=self.name), notes=self.notes + self._checked_file()
        )

    def moved(self, matrix: np.ndarray) -> "Snapshot":
        """Under a linear transform, which changes the affine and no voxel."""
        full_grid = self.full_grid and Grid(self.full_grid.shape, matrix @ self.full_grid.affine)
        return replace(self, affine=matrix @ self.affine, full_grid=full_grid, provenance=self.provenance.moved(matrix))

    def with_k_ascending(self) -> "Snapshot":
        """Slicer reverses k in some volumes as it loads them, but not in segmentations; this evens that out."""
        full_grid = self.full_grid and _k_ascending(self.full_grid)
        grid = Grid(self.array.shape, self.affine)
        ascending = _k_ascending(grid)
        array = self.array if ascending is grid else np.asfortranarray(self.array[:, :, ::-1])  # a view pickles slowly
        return replace(self, array=array, affine=ascending.affine, full_grid=full_grid)

    def trimmed(self) -> "Snapshot":
        """A mask cut to its foreground's box. A probability map stays whole, as AUC reads all of it."""
        plane, depth = np.asarray(self.array.any(axis=2)), self.array.any(axis=(0, 1))
        spans = [np.flatnonzero(each) if depth.any() else [0] for each in (plane.any(axis=1), plane.any(axis=0), depth)]
        box = self.array[tuple(slice(span[0], span[-1] + 1) for span in spans)]
        if box.dtype.kind == "f" and not np.array_equal(box, np.rint(box)):
            return self
        full_grid = self.full_grid if self.cropped else Grid(self.array.shape, self.affine)
        affine = shifted(self.affine, [span[0] for span in spans])
        return replace(self, array=np.asfortranarray(box), affine=affine, cropped=True, full_grid=full_grid)

    def _checked_file(self) -> tuple[str, ...]:
        if not (self.file and self.file.is_file() and volume_ending(self.file) in (".nii", ".nii.gz")):
            return ()
        return _notes_on_nifti(self.file, self.file.stat().st_mtime_ns, self.file.stat().st_size)


@lru_cache(maxsize=16)
def _notes_on_nifti(file: Path, *version: int) -> tuple[str, ...]:
    """Slicer loads half of a truncated NIfTI file without a word, so the library reads it through once more."""
    volume = open_volume(file)
    deque(volume.slabs(), maxlen=0)
    doubt = (
        f"The orientation in {file.name} is missing, or its sform and qform disagree. Slicer may have placed it by "
        "the qform; Open and the command line use the sform."
    )
    return (doubt,) if volume.notes else ()


def shifted(affine: np.ndarray, first_index: ArrayLike) -> np.ndarray:
    """The affine of a box that starts at `first_index`."""
    shift = np.eye(4)
    shift[:3, 3] = first_index
    return affine @ shift


def k_reversed(grid: Grid) -> Grid:
    return Grid(grid.shape, shifted(grid.affine, (0, 0, grid.shape[2] - 1)) @ np.diag([1, 1, -1, 1]))


def _k_ascending(grid: Grid) -> Grid:
    return grid if max(grid.affine[:3, 2], key=abs) > 0 else k_reversed(grid)
