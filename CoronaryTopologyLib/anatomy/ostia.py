"""Where the left and the right tree start."""

from itertools import product
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..errors import InputError
from ..settings import Position
from ..topology.forest import best_of_each, graph_of, label_nodes
from .lengths import edge_lengths
from .links import Link, edges_with
from .pruning import tip_runs
from .vessels import Vessels

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

OSTIUM_REACH_MM = 6.0
"""A mask that starts within this distance of an ostium is fed by it."""
SPECK_MM3 = 5.0
CANDIDATES = 12
OSTIAL_LESION_MM = 20.0
SHORTEST_WAY_ROUND_MM = 60.0
APART_MM = (15.0, 60.0)
LEFT_TO_RIGHT_OSTIUM = np.array([0.6, 0.7, -0.4])
# The score of a place, in units of 30 mm of height.
PER_HEIGHT_MM = 1 / 30
PER_LOG_CALIBRE = 3.0
PER_LOG_TREE_LENGTH = 1.0
NOT_A_TIP = 1.2  # a very short left main leaves no tip
END_OF_A_GAP = 2.0
TREES_TOUCH = 3.0
PER_RIGHTWARD_MM = 1 / 30  # for the left ostium, which is its tree's nearest place to the aorta
SECOND_OSTIUM_LAG = {"own piece": 6.0, "shared piece": 2.0}


def node_at(vessels: Vessels, position_ras_mm: Position | np.ndarray) -> int | None:
    """The node that an ostium at this place feeds: the nearest of the nearest piece that is more than a speck."""
    shape, point = vessels.shape, vessels.from_ras(np.asarray(position_ras_mm))
    voxel_distance = np.linalg.norm(shape.in_mm(shape.mask.voxels) - point, axis=1)
    near = np.flatnonzero(voxel_distance <= OSTIUM_REACH_MM)
    if not near.size:
        return None
    is_speck = shape.piece_sizes[shape.pieces[near]] * shape.mask.grid.voxel_mm3 < SPECK_MM3
    piece = shape.pieces[near[np.lexsort((voxel_distance[near], is_speck))[0]]]
    nodes = np.flatnonzero(vessels.piece == piece)
    return int(nodes[np.linalg.norm(vessels.points_mm[nodes] - point, axis=1).argmin()])


def find_ostia(vessels: Vessels, gaps: list[Link], placed: dict[Side, Position]) -> dict[Side, int]:
    """The `placed` ostia, and for the rest the high, thick ends that lie to each other as two ostia do.

    `gaps` are closed first, because the piece beyond a break can be larger and thicker than the one at the ostium.
    """
    fixed = {side: _placed_node(vessels, side, position) for side, position in placed.items()}
    if len(set(fixed.values())) < len(fixed):
        raise InputError("The left and the right ostium are in one place. Put each at the start of its own tree.")
    if len(fixed) == 2 or not len(vessels):
        return fixed
    edges = edges_with(vessels, gaps)
    lengths = edge_lengths(vessels.points_mm, edges)
    tree = label_nodes(edges, len(vessels))
    score = _scores(vessels, gaps, np.bincount(tree[edges[:, 0]], lengths, tree.max() + 1)[tree])
    tips, mains = _best_tips(vessels, tree, score), _left_mains(vessels, tree, score)
    lefts = tips | {node: max(each, tips.get(node, each)) for node, each in mains.items()}
    lefts, rights = (
        {fixed[side]: score.max()} if side in fixed else found for side, found in zip(SIDES, (lefts, tips), strict=True)
    )
    nodes = list(lefts | rights)
    along_mm = dict(zip(nodes, dijkstra(graph_of(edges, len(vessels), lengths), False, nodes), strict=True))

    pairs = {}
    for left, right in product(lefts, rights):
        fit = _pair_fit(vessels.points_ras_mm[right] - vessels.points_ras_mm[left])
        fit = max(fit, -1) if fixed else fit  # an ostium placed oddly must not drag the other one along
        shared = tree[left] == tree[right]
        lag = SECOND_OSTIUM_LAG["shared piece" if shared else "own piece"]
        plausible = min(lefts[left], rights[right]) + fit >= score.max() - lag
        if plausible and (not shared or _are_two_trees(vessels, along_mm[left], along_mm[right], right)):
            rightward = PER_RIGHTWARD_MM * vessels.points_ras_mm[left, 0]
            pairs[left, right] = lefts[left] + rights[right] + fit + rightward - TREES_TOUCH * shared
    if pairs:
        return dict(zip(SIDES, max(pairs, key=pairs.__getitem__), strict=True))
    left, right = (max(found, key=found.__getitem__) for found in (lefts, rights))
    return fixed or ({"left": left} if _runs_left(vessels, left, along_mm[left]) else {"right": right})


def _placed_node(vessels: Vessels, side: Side, position: Position) -> int:
    node = node_at(vessels, position)
    if node is None:
        raise InputError(
            f"The {side} ostium at {position} is more than {OSTIUM_REACH_MM:g} mm from any vessel of "
            f"{vessels.shape.mask.name}. Place it on the vessel, in RAS mm."
        )
    return node


def _scores(vessels: Vessels, gaps: list[Link], tree_length_mm: np.ndarray) -> np.ndarray:
    calibre_mm = vessels.local_calibre_mm.copy()
    for run in tip_runs(vessels.points_mm, vessels.edges, OSTIAL_LESION_MM):
        # A stenosis must not hide an ostium, so a tip counts by the widest it gets, clear of the fork's bulge.
        calibre_mm[run[0]] = vessels.local_calibre_mm[run[: max(1, len(run) - 10)]].max()
    score = (
        PER_HEIGHT_MM * vessels.points_ras_mm[:, 2]
        + PER_LOG_CALIBRE * np.log(calibre_mm)
        + PER_LOG_TREE_LENGTH * np.log1p(tree_length_mm)
        - NOT_A_TIP * (vessels.degree > 1)
    )
    gap_ends = np.array([end for gap in gaps for end in (gap.source, gap.target)], int)
    score[gap_ends[vessels.degree[gap_ends] == 1]] -= END_OF_A_GAP
    return score


def _best(nodes: np.ndarray, score: np.ndarray) -> list[int]:
    return nodes[np.argsort(-score[nodes], kind="stable")[:CANDIDATES]].tolist()


def _best_tips(vessels: Vessels, tree: np.ndarray, score: np.ndarray) -> dict[int, float]:
    """Overall, and of each tree."""
    tips = np.flatnonzero(vessels.degree <= 1)
    return {tip: score[tip] for tip in _best(tips, score) + _best(tips[best_of_each(tree[tips], score[tips])], score)}


def _left_mains(vessels: Vessels, tree: np.ndarray, score: np.ndarray) -> dict[int, float]:
    """A left main may be too short to leave a tip, or too narrowed for its tip to score.

    So each tree's best stretch also stands as a left ostium, at its nearest place to the aorta, which is to its right.
    """
    scores = {}
    for thickest in _best(best_of_each(tree, score - 1e3 * (vessels.degree <= 1)), score):
        near = np.array(vessels.node_tree.query_ball_point(vessels.points_mm[thickest], 25, return_sorted=True))
        near = near[
            (tree[near] == tree[thickest]) & ((score[near] >= score[thickest] - 1.5) | (vessels.degree[near] == 1))
        ]
        scores[int(near[vessels.points_ras_mm[near, 0].argmax()])] = score[thickest]
    return scores


def _are_two_trees(vessels: Vessels, from_left_mm: np.ndarray, from_right_mm: np.ndarray, right: int) -> bool:
    """The way between two trees that touch is long, and thinnest in its middle. Between two tips of one, it is not."""
    length_mm = from_left_mm[right]
    path = np.flatnonzero(from_left_mm + from_right_mm <= length_mm + 1e-3)
    if length_mm < SHORTEST_WAY_ROUND_MM:
        return False
    ends = [from_mm[path] < SHORTEST_WAY_ROUND_MM / 3 for from_mm in (from_left_mm, from_right_mm)]
    calibre_mm = vessels.local_calibre_mm[path]
    return bool(
        calibre_mm[~(ends[0] | ends[1])].min(initial=np.inf) < 0.88 * min(calibre_mm[end].mean() for end in ends)
    )


def _pair_fit(left_to_right_mm: np.ndarray) -> float:
    """Zero for two ostia that lie as usual, and less the less they do."""
    apart_mm = float(np.linalg.norm(left_to_right_mm))
    outside_mm = max(APART_MM[0] - apart_mm, apart_mm - APART_MM[1], 0.0)
    return float(left_to_right_mm @ LEFT_TO_RIGHT_OSTIUM) / max(apart_mm, 1e-6) - 1 - outside_mm / 10


def _runs_left(vessels: Vessels, ostium: int, along_mm: np.ndarray) -> bool:
    """A lone tree is the left one if its first 80 mm lie well to the left of its ostium."""
    rightward_mm = vessels.points_ras_mm[along_mm <= 80, 0].mean() - vessels.points_ras_mm[ostium, 0]
    return bool(rightward_mm < -10)
