"""Whether a voxel can go without changing the topology.

A voxel's neighbourhood is a 27-bit code, with bit n set if there is foreground at OFFSETS[n]. Its own bit is clear.
"""

import numpy as np

from .neighbours import OFFSETS


def code_of(selected: np.ndarray) -> np.ndarray:
    """Of (..., 27) booleans."""
    return selected @ (1 << np.arange(27))


def _any_of(codes: np.ndarray) -> np.ndarray:
    """For each number, the union of the codes that its bits select."""
    table = np.zeros(1, int)
    for code in codes:
        table = np.append(table, table | code)
    return table


# χ = V − E + F of the part of a voxel's surface that touches its neighbours, from the three planes of its code.
_PLANE = 511
_SQUARES = (np.arange(512)[:, None] >> np.arange(9) & 1).astype(bool)
_SIDES = _SQUARES[:, [1, 3, 5, 7]].sum(axis=1)
_CORNERS = _SQUARES[:, [[0, 1, 3], [1, 2, 5], [3, 6, 7], [5, 7, 8]]].any(axis=2).sum(axis=1)
# A neighbour right above or below covers that whole square, and otherwise two planes share its corners and edges.
_EULER_OF_SQUARE = np.where(_SQUARES[:, 4], 1, _CORNERS - _SIDES).astype(np.int8)
_EULER_OF_WALLS = (_SIDES - _CORNERS).astype(np.int8)
# What the neighbours before the centre touch, and those after it.
_TOUCHED = code_of(np.abs(OFFSETS[:, None] - OFFSETS).max(axis=2) <= 1)
_TOUCHED_BY_LOW, _TOUCHED_BY_HIGH = _any_of(_TOUCHED[:13]), _any_of(_TOUCHED[14:])
_LOW = 2**13 - 1


def is_removable(codes: np.ndarray) -> np.ndarray:
    """Not a tip, and its removal keeps both the Euler characteristic and the neighbours' connection."""
    below, level, above = codes & _PLANE, codes >> 9 & _PLANE, codes >> 18
    euler = _EULER_OF_SQUARE.take(below | level) + _EULER_OF_SQUARE.take(above | level) + _EULER_OF_WALLS.take(level)
    return (euler == 1) & (codes & (codes - 1) != 0) & stays_connected(codes)


def stays_connected(codes: np.ndarray) -> np.ndarray:
    """Whether the neighbours form at most one 26-connected piece, by flooding from the lowest bit."""
    reached = _spread(_spread(codes & -codes, codes), codes)
    connected = reached == codes
    open_ = np.flatnonzero(~connected)
    reached, codes = reached.take(open_), codes.take(open_)
    while ((grown := _spread(reached, codes)) != reached).any():
        reached = _spread(grown, codes)
    connected[open_] = reached == codes
    return connected


def _spread(reached: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (_TOUCHED_BY_LOW.take(reached & _LOW) | _TOUCHED_BY_HIGH.take(reached >> 14)) & codes
