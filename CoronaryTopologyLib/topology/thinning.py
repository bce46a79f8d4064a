"""Lee's 3D thinning (Lee, Kashyap and Chu 1994), on a voxel list.

It gives the same voxels as scikit-image's `skeletonize`, which scans the whole box some fifty times.
A voxel's neighbourhood is a 27-bit code here, with bit n set if there is foreground at OFFSETS[n].
"""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np

from ..volumes.voxels import VoxelSet
from .components import label_pieces
from .neighbours import CENTRE, OFFSETS, neighbour_table
from .rethinning import passes_of

Test = Callable[[np.ndarray], np.ndarray]

# The faces that are peeled in turn, as columns of the neighbour table: -j, +j, +k, -k, +i, -i.
PEELING_ORDER = (CENTRE - 3, CENTRE + 3, CENTRE + 1, CENTRE - 1, CENTRE + 9, CENTRE - 9)
NEVER = -1


def _code_of(selected: np.ndarray) -> np.uint32:
    return np.uint32((1 << np.flatnonzero(selected)).sum())


# χ = V − E + F of the part of a voxel's surface that touches its neighbours, from the three planes of its code.
_PLANE = np.uint32(511)
_SQUARES = (np.arange(512)[:, None] >> np.arange(9) & 1).astype(bool)
_SIDES = _SQUARES[:, [1, 3, 5, 7]].sum(axis=1)
_CORNERS = _SQUARES[:, [[0, 1, 3], [1, 2, 5], [3, 6, 7], [5, 7, 8]]].any(axis=2).sum(axis=1)
# A neighbour right above or below covers that whole square, and otherwise two planes share its corners and edges.
_EULER_OF_SQUARE = np.where(_SQUARES[:, 4], 1, _CORNERS - _SIDES).astype(np.int8)
_EULER_OF_WALLS = (_SIDES - _CORNERS).astype(np.int8)
# For each neighbour: the bit that stands for the centre voxel in that neighbour's own code.
_SEEN_FROM = (1 << np.arange(26, -1, -1)).astype(np.uint32)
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
    turns = _lattice(voxels) if keep_topology else np.zeros(len(voxels), np.uint8)
    peel = partial(_peel, recheck=_is_removable if keep_topology else _stays_connected)
    return voxels[passes_of(peel, voxels, turns, kind=keep_topology) == NEVER]


def _peel(voxels: VoxelSet, turns: np.ndarray, recheck: Test) -> np.ndarray:
    """(N,): the pass in which each voxel goes. Within a pass, they are tested in the order of `turns`."""
    table = neighbour_table(voxels)
    codes = np.append(_pack(table >= 0), np.uint32(0))  # the last entry takes the writes to "no neighbour"
    left, passes = np.arange(len(voxels)), np.full(len(voxels), NEVER, np.int32)
    idle_faces = 0
    for number, face in enumerate(cycle(PEELING_ORDER)):
        exposed = left[codes.take(left) & np.uint32(1 << face) == 0]
        candidates = exposed[_is_removable(codes.take(exposed))]
        idle_faces = 0 if candidates.size else idle_faces + 1
        if idle_faces == len(PEELING_ORDER):
            break
        if candidates.size:
            candidates = candidates[np.argsort(turns.take(candidates), kind="stable")]
            around = table.take(candidates, axis=0)
            gone = _remove_in_order(candidates, around, codes, recheck)
            np.subtract.at(codes, around[gone].ravel(), np.tile(_SEEN_FROM, np.count_nonzero(gone)))
            passes[candidates[gone]] = number
            left = left[passes.take(left) == NEVER]
    return passes


def _lattice(voxels: VoxelSet) -> np.ndarray:
    """From 0 to 7; no two neighbours share one. It counts from each piece's first voxel, which nothing else moves."""
    piece = label_pieces(voxels)
    odd = voxels.indices & 1
    parity = (odd[:, 0] << 2 | odd[:, 1] << 1 | odd[:, 2]).astype(np.uint8)
    return parity ^ parity[np.unique(piece, return_index=True)[1]][piece]


def _remove_in_order(candidates: np.ndarray, around: np.ndarray, codes: np.ndarray, test: Test) -> np.ndarray:
    """Which candidates go, if each is tested in turn after the earlier ones have gone.

    Each outcome depends only on earlier outcomes. So guessing that all go, and retesting those whose earlier
    neighbours changed until none does, reaches the result of the sequential loop without running it.
    """
    doubtful = np.arange(len(candidates), dtype=np.int32)
    rank = np.full(len(codes), len(candidates), np.int32)  # a voxel that is no candidate comes after them all
    rank[candidates] = doubtful
    ranks = rank.take(around)
    in_turn = codes.take(candidates) & ~_pack(ranks < doubtful[:, None])
    gone = np.ones(len(candidates), bool)
    while doubtful.size:
        changed = doubtful[test(in_turn.take(doubtful)) != gone.take(doubtful)]
        gone[changed] ^= True
        near = ranks.take(changed, axis=0)
        later = np.nonzero((near > changed[:, None]) & (near < len(candidates)))
        np.bitwise_xor.at(in_turn, near[later], _SEEN_FROM[later[1]])
        doubtful = np.unique(near[later])
    return gone


def _pack(bits: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(bits), 32), bool)
    padded[:, :27] = bits
    return np.packbits(padded, bitorder="little").view("<u4")


def _is_removable(codes: np.ndarray) -> np.ndarray:
    """Not a tip, and its removal keeps both the Euler characteristic and the neighbours' connection."""
    below, level, above = codes & _PLANE, codes >> np.uint32(9) & _PLANE, codes >> np.uint32(18)
    euler = _EULER_OF_SQUARE.take(below | level) + _EULER_OF_SQUARE.take(above | level) + _EULER_OF_WALLS.take(level)
    removable = (euler == 1) & (codes & (codes - np.uint32(1)) != 0)
    removable[removable] = _stays_connected(codes[removable])
    return removable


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
