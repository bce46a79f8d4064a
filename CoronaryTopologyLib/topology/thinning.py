"""Lee's 3D thinning (Lee, Kashyap and Chu 1994), on a voxel list.

It gives the same voxels as scikit-image's `skeletonize`, which scans the whole box some fifty times.
A voxel's neighbourhood is a 27-bit code here, with bit n set if there is foreground at OFFSETS[n].
"""

from collections.abc import Callable

import numpy as np

from ..volumes.voxels import VoxelSet
from .components import label_pieces
from .neighbours import CENTRE, OFFSETS, neighbour_table

Test = Callable[[np.ndarray], np.ndarray]

# The faces that are peeled in turn, as columns of the neighbour table: -j, +j, +k, -k, +i, -i.
PEELING_ORDER = (CENTRE - 3, CENTRE + 3, CENTRE + 1, CENTRE - 1, CENTRE + 9, CENTRE - 9)


def _code_of(selected: np.ndarray) -> np.uint32:
    return np.uint32((1 << np.flatnonzero(selected)).sum())


# For each face, edge and corner of the centre voxel: the neighbours that share it, and its sign in χ = V − E + F.
_CELLS = np.delete(OFFSETS, CENTRE, axis=0)
_SHARERS = np.array([_code_of(((cell == OFFSETS) | (OFFSETS == 0)).all(axis=1)) for cell in _CELLS])
_IS_EDGE = np.abs(_CELLS).sum(axis=1) == 2
# For each axis: how far a step along it shifts a code, and which bits may step up and down.
_STEPS = [
    (np.uint32(shift), _code_of(OFFSETS[:, axis] < 1), _code_of(OFFSETS[:, axis] > -1))
    for axis, shift in enumerate((9, 3, 1))
]


def thin(voxels: VoxelSet, *, keep_topology: bool = False) -> VoxelSet:
    """The skeleton.

    Lee's method can eat a flat ribbon from its tip, voxel by voxel, and so erase a whole vessel. `keep_topology`
    erases nothing: it repeats the full test before each voxel goes, and takes them in eight interleaved lattices,
    so that a ribbon becomes a line before its tip can retreat.
    """
    table = neighbour_table(voxels)
    codes = np.append(_pack(table >= 0), np.uint32(0))  # the last entry takes the writes to "no neighbour"
    present = np.arange(len(codes)) < len(voxels)
    turn = _lattice(voxels) if keep_topology else np.zeros(len(voxels), np.uint8)
    recheck = _is_removable if keep_topology else _stays_connected
    while True:
        count = np.count_nonzero(present)
        for face in PEELING_ORDER:
            exposed = np.flatnonzero(present & (codes & np.uint32(1 << face) == 0))
            candidates = exposed[_is_removable(codes[exposed])]
            candidates = candidates[np.argsort(turn[candidates], kind="stable")]
            removed = candidates[_remove_in_order(candidates, codes[candidates], table, recheck)]
            present[removed] = False
            for direction, neighbours in enumerate(table[removed].T):
                codes[neighbours] &= ~np.uint32(1 << (26 - direction))
        if np.count_nonzero(present) == count:
            return voxels[present[:-1]]


def _lattice(voxels: VoxelSet) -> np.ndarray:
    """From 0 to 7; no two neighbours share one. It counts from each piece's first voxel, which nothing else moves."""
    piece = label_pieces(voxels)
    first = np.unique(piece, return_index=True)[1][piece]
    return ((voxels.indices - voxels.indices[first]) % 2 @ [4, 2, 1]).astype(np.uint8)


def _remove_in_order(candidates: np.ndarray, codes: np.ndarray, table: np.ndarray, test: Test) -> np.ndarray:
    """Which candidates go, if each is tested in turn after the earlier ones have gone.

    Each outcome depends only on earlier outcomes. So guessing that all go, and retesting those whose earlier
    neighbours changed until none does, reaches the result of the sequential loop without running it.
    """
    rank = np.zeros(len(table) + 1, np.int32)
    rank[candidates] = np.arange(1, len(candidates) + 1)
    ranks = rank[table[candidates]] - 1  # of each candidate's neighbours; -1 for one that is no candidate
    gone = np.append(np.ones(len(candidates), bool), False)
    doubtful = np.arange(len(candidates))
    while doubtful.size:
        around = ranks[doubtful]
        goes = test(codes[doubtful] & ~_pack(gone[around] & (around < doubtful[:, None])))
        changed = goes != gone[doubtful]
        gone[doubtful] = goes
        doubtful = np.unique(around[changed][around[changed] > doubtful[changed, None]])
    return gone[:-1]


def _pack(bits: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(bits), 32), bool)
    padded[:, :27] = bits
    return np.packbits(padded, bitorder="little").view("<u4")


def _is_removable(codes: np.ndarray) -> np.ndarray:
    """Not a tip, and its removal keeps both the Euler characteristic and the neighbours' connection."""
    distinct, inverse = np.unique(codes, return_inverse=True)
    shared = (distinct[:, None] & _SHARERS) != 0
    keeps_euler = shared.sum(axis=1) - 2 * shared[:, _IS_EDGE].sum(axis=1) == 1
    return ((np.bitwise_count(distinct) > 1) & keeps_euler & _stays_connected(distinct))[inverse]


def _stays_connected(codes: np.ndarray) -> np.ndarray:
    """Whether the neighbours form at most one 26-connected piece, by flooding from the lowest bit."""
    reached = codes & (~codes + np.uint32(1))
    while True:
        grown = reached
        for shift, may_rise, may_fall in _STEPS:
            grown = grown | ((grown & may_rise) << shift) | ((grown & may_fall) >> shift)
        grown &= codes
        if (grown == reached).all():
            return reached == codes
        reached = grown
