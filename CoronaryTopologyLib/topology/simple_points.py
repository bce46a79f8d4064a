"""Whether a voxel can go without changing the topology.

A voxel's neighbourhood is a 27-bit code, with bit n set if there is foreground at OFFSETS[n]. Its own bit is clear.

Its neighbours cover some patches of its surface, and leave some bare. As that surface is a sphere, the covered patches'
Euler characteristic χ is their number, less the bare ones, plus 1. Tables give χ and the bare patches, so no
neighbourhood is searched.
"""

import numpy as np

from .neighbours import OFFSETS


def code_of(selected: np.ndarray) -> np.ndarray:
    """Of (..., 27) booleans."""
    return selected @ (1 << np.arange(27))


# χ = V − E + F, from the three planes of a code.
_PLANE = 511
_SQUARES = (np.arange(512)[:, None] >> np.arange(9) & 1).astype(bool)
_SIDES = _SQUARES[:, [1, 3, 5, 7]].sum(axis=1)
_CORNERS = _SQUARES[:, [[0, 1, 3], [1, 2, 5], [3, 6, 7], [5, 7, 8]]].any(axis=2).sum(axis=1)
# A neighbour right above or below covers that whole square, and otherwise two planes share its corners and edges.
_EULER_OF_SQUARE = np.where(_SQUARES[:, 4], 1, _CORNERS - _SIDES).astype(np.int8)
_EULER_OF_WALLS = (_SIDES - _CORNERS).astype(np.int8)

_FACES, _EDGES = (np.flatnonzero(np.abs(OFFSETS).sum(axis=1) == steps) for steps in (1, 2))
_BITS = np.zeros(27, int)
_BITS[np.append(_EDGES, _FACES)] = 1 << np.arange(18)
_FACES_AND_EDGES = _BITS.reshape(3, 9) @ _SQUARES.T
"""For each of the three planes, from its code to its part of 6 bits for the faces, over 12 for the edges."""


def _count_bare_patches() -> np.ndarray:
    """For each choice of faces and edges with a neighbour. An edge with none joins its faces, if both are bare."""
    ends = np.nonzero(OFFSETS[_EDGES] @ OFFSETS[_FACES].T == 1)[1].reshape(12, 2)
    patch = np.arange(6)[None]
    for one, other in ends:  # each doubles the table: first without that edge, and then with it
        patch = np.vstack([patch, np.where(patch == patch[:, [one]], patch[:, [other]], patch)])
    merged = (patch != np.arange(6)).sum(axis=1, dtype=np.int8)
    bare = np.arange(64)[:, None] >> np.arange(6) & 1 == 0
    open_edges = (bare[:, ends].all(axis=2) @ (1 << np.arange(12)))[:, None] & ~np.arange(4096)
    return (bare.sum(axis=1, dtype=np.int8)[:, None] - merged.take(open_edges)).ravel()


_BARE_PATCHES = _count_bare_patches()


def is_removable(codes: np.ndarray) -> np.ndarray:
    """Not a tip, and its removal keeps both the Euler characteristic and the neighbours' connection."""
    euler, bare = _euler_and_bare_patches(codes)
    return (euler == 1) & (bare == 1) & (codes & (codes - 1) != 0)


def stays_connected(codes: np.ndarray) -> np.ndarray:
    """Whether the neighbours form at most one 26-connected piece."""
    euler, bare = _euler_and_bare_patches(codes)
    return euler + bare <= 2


def _euler_and_bare_patches(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below, level, above = codes & _PLANE, codes >> 9 & _PLANE, codes >> 18
    euler = _EULER_OF_SQUARE.take(below | level) + _EULER_OF_SQUARE.take(above | level) + _EULER_OF_WALLS.take(level)
    of_below, of_level, of_above = _FACES_AND_EDGES
    return euler, _BARE_PATCHES.take(of_below.take(below) | of_level.take(level) | of_above.take(above))
