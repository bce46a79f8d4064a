"""Lee's 3D thinning (Lee, Kashyap and Chu 1994), on a voxel list.

It gives the same voxels as scikit-image's `skeletonize`, which scans the whole box some fifty times.
A voxel's neighbourhood is a 27-bit code here, with bit n set if there is foreground at OFFSETS[n].
"""

from collections.abc import Callable

import numpy as np

from ..volumes.voxels import VoxelSet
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
    present = np.append(np.ones(len(voxels), bool), False)  # the last entry answers for "no neighbour"
    remaining, recheck = np.arange(len(voxels)), _stays_connected
    if keep_topology and len(voxels):
        lattice = (voxels.indices - voxels.indices.min(axis=0)) % 2 @ [4, 2, 1]
        remaining, recheck = np.argsort(lattice, kind="stable"), _is_removable
    while True:
        count = len(remaining)
        for face in PEELING_ORDER:
            exposed = remaining[~present[table[remaining, face]]]
            codes = _pack(present[table[exposed]])
            chosen = _is_removable(codes)
            candidates = exposed[chosen]
            present[candidates[_remove_in_order(candidates, codes[chosen], table, recheck)]] = False
            remaining = remaining[present[remaining]]
        if len(remaining) == count:
            return voxels[present[:-1]]


def _remove_in_order(candidates: np.ndarray, codes: np.ndarray, table: np.ndarray, test: Test) -> np.ndarray:
    """Which candidates go, if each is tested in turn after the earlier ones have gone.

    Each outcome depends only on earlier outcomes. So guessing that all go, and retesting those whose earlier
    neighbours changed until none does, reaches the result of the sequential loop without running it.
    """
    gone = np.zeros(len(table) + 1, bool)
    gone[candidates] = True
    rank = np.full(len(table) + 1, -1, np.int32)
    rank[candidates] = np.arange(len(candidates))
    doubtful = np.arange(len(candidates))
    while doubtful.size:
        voxels = candidates[doubtful]
        neighbours = table[voxels]
        ranks = rank[neighbours]
        goes = test(codes[doubtful] & ~_pack(gone[neighbours] & (ranks < doubtful[:, None])))
        changed = goes != gone[voxels]
        gone[voxels] = goes
        doubtful = np.unique(ranks[changed][ranks[changed] > doubtful[changed, None]])
    return gone[candidates]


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
