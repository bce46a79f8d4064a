"""A mask without its background: small enough to keep, and to send with every evaluation."""

import zlib
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from .snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Packed:
    values: Snapshot
    """Its array holds only the values at `positions`."""
    shape: tuple[int, ...]
    positions: np.ndarray | slice
    checksum: int

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Packed":
        """A volume that is not cropped, such as a probability map, stays whole."""
        flat = snapshot.array.ravel("F")
        positions = np.flatnonzero(flat != 0).astype(np.uint32) if snapshot.cropped else slice(None)
        return cls(replace(snapshot, array=flat[positions]), snapshot.array.shape, positions, zlib.crc32(flat.data))

    @property
    def key(self) -> Hashable:
        """Equal for two that give the same mask."""
        of, grid = self.values, self.values.full_grid
        place = of.affine.tobytes(), grid and (grid.shape, grid.affine.tobytes())
        said = of.name, of.notes, of.doubts, of.file, of.labels, of.provenance
        return self.checksum, self.shape, of.array.dtype, place, said

    def unpacked(self) -> Snapshot:
        values = self.values.array
        small = values.dtype.kind == "i" and np.array_equal(values, values.astype(np.uint8))  # quicker to search
        flat = np.zeros(np.prod(self.shape), np.uint8 if small else values.dtype)
        flat[self.positions] = values
        return replace(self.values, array=flat.reshape(self.shape, order="F"))
