"""The ostia of a heart that may lie any way round, as in a bare array."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from ..names import SIDES
from .search import MIRRORS, Search
from .starts import SHORTEST_HEART_MM, Starts


def in_likeliest_pose(search: Search) -> Search:
    """With the ostia of the likeliest of the 48 orders and directions of the axes.

    The search knows how a heart lies. Given one that lies otherwise, it may leave a whole tree unfed.
    """
    if search.vessels.piece_length_mm.sum() < SHORTEST_HEART_MM:
        return search
    turned = (Starts(search.gaps, order=order) for order in permutations(range(3)))
    best = max((starts.log_odds(mirror) for starts in turned for mirror in ((1, 1, 1), *MIRRORS)), key=np.max)
    nodes, numbers = search.starts.nodes, np.unravel_index(best.argmax(), best.shape)
    return replace(
        search, placed={side: int(nodes[at]) for side, at in zip(SIDES, numbers, strict=True) if at < len(nodes)}
    )
