"""Lee's 3D thinning (Lee, Kashyap and Chu 1994), on a voxel list.

It gives the same voxels as scikit-image's `skeletonize`, which scans the whole box some fifty times.
"""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np

from ..volumes.voxels import FACE_STEPS, STRIDES, VoxelSet
from .components import label_pieces
from .neighbours import CENTRE, OFFSETS
from .padded import Padded
from .rethinning import passes_of
from .simple_points import code_of, is_removable, stays_connected

Test = Callable[[np.ndarray], np.ndarray]

# The faces that are peeled in turn, as positions in OFFSETS: -j, +j, +k, -k, +i, -i.
PEELING_ORDER = (CENTRE - 3, CENTRE + 3, CENTRE + 1, CENTRE - 1, CENTRE + 9, CENTRE - 9)
NEVER = -1

# For each turn, the neighbours that are tested earlier.
_EARLIER_IN_RASTER = code_of(np.arange(27)[None] < CENTRE)
_EARLIER_IN_LATTICE = code_of((np.arange(8)[:, None] ^ (OFFSETS & 1) @ [4, 2, 1]) < np.arange(8)[:, None])
_ROW_BITS = 8 ** np.arange(9, dtype=np.int32)
_NEIGHBOURS = code_of(np.arange(27) != CENTRE)


def thin(voxels: VoxelSet, *, keep_topology: bool = False) -> VoxelSet:
    """The skeleton.

    Lee's method can eat a flat ribbon from its tip, voxel by voxel, and so erase a whole vessel. `keep_topology`
    erases nothing: it repeats the full test before each voxel goes, and takes them in eight interleaved lattices,
    so that a ribbon becomes a line before its tip can retreat.
    """
    if keep_topology:
        turns, peel = _lattice(voxels), partial(_peel, earlier=_EARLIER_IN_LATTICE, recheck=is_removable)
    else:
        turns, peel = (
            np.zeros(len(voxels), np.uint8),
            partial(_peel, earlier=_EARLIER_IN_RASTER, recheck=stays_connected),
        )
    return voxels[passes_of(peel, voxels, turns, kind=keep_topology) == NEVER]


def _lattice(voxels: VoxelSet) -> np.ndarray:
    """From 0 to 7; no two neighbours share one. It counts from each piece's first voxel, which nothing else moves."""
    piece = label_pieces(voxels)
    odd = voxels.indices & 1
    parity = (odd[:, 0] << 2 | odd[:, 1] << 1 | odd[:, 2]).astype(np.uint8)
    first = np.full(piece.max(initial=-1) + 1, len(piece))
    np.minimum.at(first, piece, np.arange(len(piece)))
    return parity ^ parity[first].take(piece)


def _peel(voxels: VoxelSet, turns: np.ndarray, earlier: np.ndarray, recheck: Test) -> np.ndarray:
    """(N,): the pass in which each voxel goes. Within a pass, they are tested in the order of `turns`."""
    padded = Padded.of(voxels)
    cells, passes = _Cells(padded), np.full(len(voxels), NEVER, np.int32)
    # A face stays exposed once it is, so only the cells beside a voxel that goes need a new look.
    waiting = {
        face: [padded.cells.compress(voxels.exposed[FACE_STEPS.tolist().index(OFFSETS[face] @ STRIDES)])]
        for face in PEELING_ORDER
    }
    idle_faces = 0
    for number, face in enumerate(cycle(PEELING_ORDER)):
        waiting[face] = [cells.left_of(np.concatenate(waiting[face]))]
        exposed = cells.voxel.take(waiting[face][0])
        rows = padded.rows(exposed)
        codes = cells.codes(rows)
        chosen = np.flatnonzero(is_removable(codes))
        idle_faces = 0 if chosen.size else idle_faces + 1
        if idle_faces == len(PEELING_ORDER):
            break
        if chosen.size:
            candidates, rows = exposed.take(chosen), rows.take(chosen, axis=0)
            before = earlier.take(turns.take(candidates))
            gone = np.flatnonzero(cells.remove_in_order(rows, codes.take(chosen), before, recheck))
            passes[candidates.take(gone)] = number
            for bared, beside in waiting.items():
                row, along = divmod(26 - bared, 3)  # the neighbour that had this voxel on that face
                beside.append(rows[:, row].take(gone) + (along - 1))
    return passes


class _Cells:
    """What is left of the voxels. Each cell holds three bits: for the cell before it, itself and the one after."""

    def __init__(self, padded: Padded) -> None:
        self.triples = np.zeros(padded.size, np.uint8)
        self.candidate = np.full(padded.size, -1, np.int32)
        self.voxel = np.empty(padded.size, np.intp)
        self.voxel[padded.cells] = np.arange(len(padded.cells))
        self.toggle(padded.cells)

    def toggle(self, cells: np.ndarray) -> None:
        for step, bit in ((1, 1), (0, 2), (-1, 4)):
            self.triples[cells + step] ^= bit

    def left_of(self, cells: np.ndarray) -> np.ndarray:
        return cells.compress(self.triples.take(cells) & 2 != 0)

    def codes(self, rows: np.ndarray) -> np.ndarray:
        return self.triples.take(rows) @ _ROW_BITS & _NEIGHBOURS

    def remove_in_order(self, rows: np.ndarray, codes: np.ndarray, earlier: np.ndarray, test: Test) -> np.ndarray:
        """Which candidates go, if each is tested in turn after the earlier ones have gone.

        Each outcome depends only on earlier outcomes. So guessing that all go, and retesting those whose earlier
        neighbours changed until none does, reaches the result of the sequential loop without running it.
        """
        own, later = rows[:, 4], codes & ~earlier
        self.candidate[own] = np.arange(len(own))
        self.toggle(own)
        gone = np.ones(len(own), bool)
        changed = np.flatnonzero(~test(later | self.codes(rows) & earlier))
        while changed.size:
            gone[changed] ^= True
            self.toggle(own[changed])
            near = self.candidate.take(rows.take(changed, axis=0)[:, :, None] + [-1, 0, 1])
            doubtful = np.unique(near[near >= 0])
            in_turn = later.take(doubtful) | self.codes(rows.take(doubtful, axis=0)) & earlier.take(doubtful)
            changed = doubtful[test(in_turn) != gone.take(doubtful)]
        self.candidate[own] = -1
        return gone
