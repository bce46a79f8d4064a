"""A voxel list laid out with room for every neighbour, so that finding one takes an addition and no search."""

from dataclasses import dataclass

import numpy as np

from ..volumes.voxels import STRIDES, VoxelSet
from .components import runs_of
from .neighbours import OFFSETS

ROW_STEPS = OFFSETS[1::3] @ STRIDES


@dataclass(frozen=True, eq=False)
class Padded:
    """N voxels, in R runs along the last axis, among `size` cells. The next cell is the next along that axis."""

    size: int
    cells: np.ndarray
    """(N,)."""
    run: np.ndarray
    """(N,)."""
    steps: np.ndarray
    """(R, 9): from a run's cells to those level with them in its own row and the eight around, in raster order."""

    @classmethod
    def of(cls, voxels: VoxelSet) -> "Padded":
        firsts, lasts = runs_of(voxels)
        level = ROW_STEPS[:, None] + firsts
        # Each of the nine rows is in order already, which the stable sort makes use of.
        starts, ends = (np.sort(each, None, "stable") for each in (level - 1, ROW_STEPS[:, None] + 1 + lasts))
        opens = np.append(True, starts[1:] > ends[:-1])[: len(starts)]
        starts, ends = starts[opens], ends[np.roll(opens, -1)]
        before = np.append(0, np.cumsum(ends - starts + 1))
        first_cells = level + (before[:-1] - starts)[np.searchsorted(starts, level, "right") - 1]
        run = np.repeat(np.arange(len(firsts)), lasts - firsts + 1)
        cells = voxels.keys + (first_cells[4] - firsts).take(run)
        return cls(int(before[-1]), cells, run, np.ascontiguousarray((first_cells - first_cells[4]).T))

    def rows(self, voxels: np.ndarray) -> np.ndarray:
        """(n, 9): the cells level with the voxels at these positions."""
        rows = self.steps.take(self.run.take(voxels), axis=0)
        rows += self.cells.take(voxels)[:, None]
        return rows
