"""How far two starts are from being a heart's left and right ostium.

Each cost is roughly a negative log-likelihood, and they add. A normal heart costs about 2 in all.
"""

from itertools import product

import numpy as np
from scipy.special import huber

from .starts import GAP_MM, Starts

# In RAS: where each tree lies from its ostium, as a whole and in its first stretch.
COURSE = {"left": np.array([-0.79, 0.10, -0.60]), "right": np.array([0.25, -0.15, -0.96])}
FIRST_COURSE = {"left": np.array([-0.99, 0.05, -0.12]), "right": np.array([0.78, 0.55, -0.30])}
OFF_COURSE = 4.0  # for each of the two, at a right angle
NARROWER_THAN_ITS_TREE = 4.0  # times the logarithm of the ratio
NO_END = 4.0  # in the middle of a straight vessel
AFTER_A_GAP, CONTINUES_THE_OTHER_TREE = 3.0, 4.0
ON_THE_AORTA = -2.0
SHORTEST_TREE_MM, TOO_SHORT = 70.0, 3.0  # times the logarithm of the ratio

LEFT_TO_RIGHT_MM, SCATTER_MM = np.array([14.0, 22.0, -16.0]), 10.0
SAME_SINUS_MM, SAME_SINUS = 18.0, 2.0  # an RCA from the left sinus
ODD_PLACING = 2.0  # the most that a pair costs if the user placed one of it, which must not drag the other along
ONE_TREE = 6.0
TREES_TOUCH = 2.0
UNREACHED, ACROSS_GAPS = 6.0, 3.0  # for the whole of the mask

SHORTEST_WAY_ROUND_MM = 120.0  # from one ostium to the other, through trees that touch
THINNER_BETWEEN = 0.88

MIRRORS = tuple(product((1, -1), repeat=3))


def costs(starts: Starts, placed: dict[str, int]) -> np.ndarray:
    """(8, K + 1, K + 1): with the heart turned by each of MIRRORS, of each start as the left ostium with each as the
    right one. The last of either stands for none. `placed` gives the number of the start that a side must take.
    """
    count, fed, vessels = len(starts.nodes), starts.fed, starts.vessels
    shape = (
        NARROWER_THAN_ITS_TREE * np.log((fed.widest_mm / starts.width_mm[starts.nodes, None]).clip(min=1))
        + NO_END * (1 - vessels.endness[starts.nodes, None]) ** 2
        + AFTER_A_GAP * fed.after_gap
        + CONTINUES_THE_OTHER_TREE * fed.continues_rival
        + ON_THE_AORTA * np.isin(starts.nodes, vessels.on_aorta)[:, None]
        + TOO_SHORT * np.log(SHORTEST_TREE_MM / fed.length_mm.clip(1, SHORTEST_TREE_MM))
    )
    total_mm = max(vessels.piece_length_mm.sum(), 1)
    explained = (UNREACHED * fed.length_mm - ACROSS_GAPS * fed.across_gaps_mm) / total_mm
    sides, mirrors = {}, np.array(MIRRORS)
    for side in COURSE:
        on_course = fed.course @ (COURSE[side] * mirrors).T + fed.first_course @ (FIRST_COURSE[side] * mirrors).T
        own = shape + OFF_COURSE * (2 - np.moveaxis(on_course, 2, 0))
        if side in placed:
            own[:] = np.where(np.arange(count)[:, None] == placed[side], 0, np.inf)
        none = np.full((len(mirrors), 1, count + 1), np.inf if side in placed else ONE_TREE)
        sides[side] = np.concatenate([own - explained, none], axis=1)

    total = UNREACHED + sides["left"] + sides["right"].swapaxes(1, 2)
    pairs = _pair_costs(starts, mirrors).clip(max=ODD_PLACING if placed and _has_two_trees(starts) else np.inf)
    total[:, :count, :count] += pairs + _touching(starts)
    total[:, count, count] = np.inf
    return total


def _has_two_trees(starts: Starts) -> bool:
    """Placing the ostium of a lone tree must not make a second one of a piece beyond a gap."""
    unplaced = costs(starts, {})[0]
    return bool(unplaced[:-1, :-1].min() == unplaced.min())


def _pair_costs(starts: Starts, mirrors: np.ndarray) -> np.ndarray:
    points = starts.vessels.points_ras_mm[starts.nodes]
    offsets = points[None] - points[:, None]
    usual = huber(1.5, np.linalg.norm(offsets - (LEFT_TO_RIGHT_MM * mirrors)[:, None, None], axis=3) / SCATTER_MM)
    return np.where(np.linalg.norm(offsets, axis=2) <= SAME_SINUS_MM, usual.clip(max=SAME_SINUS), usual)


def _touching(starts: Starts) -> np.ndarray:
    """Two starts on one piece are two trees only if the way between them is long, and thinner for a long stretch.

    Between two tips of one tree it is thickest in the middle, and a lesion is thin only for a short one.
    """
    between_mm = starts.along_mm[:, starts.nodes]
    cost = np.where(between_mm < GAP_MM, np.inf, 0)
    apart_mm = np.linalg.norm(
        np.diff(starts.vessels.points_mm[starts.nodes][np.indices(cost.shape)], axis=0)[0], axis=2
    )
    far_round = (between_mm < GAP_MM) & (between_mm >= np.maximum(SHORTEST_WAY_ROUND_MM, 2 * apart_mm))
    for one, other in np.argwhere(np.triu(far_round & (apart_mm < 60))):
        from_one, from_other = starts.along_mm[[one, other]]
        path = np.flatnonzero(from_one + from_other <= between_mm[one, other] + 1e-3)
        width_mm = starts.width_mm[path]
        ends_mm = [np.mean(width_mm[each[path] < SHORTEST_WAY_ROUND_MM / 6]) for each in (from_one, from_other)]
        if np.quantile(width_mm, 0.15) < THINNER_BETWEEN * min(ends_mm):
            cost[one, other] = cost[other, one] = TREES_TOUCH
    return cost
