"""Where the left and the right tree start."""

from itertools import permutations
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..errors import InputError
from ..settings import Position
from ..topology.forest import best_of_each, graph_of, label_nodes
from .lengths import edge_lengths
from .links import Link, edges_with
from .vessels import Vessels

Side = Literal["left", "right"]

OSTIUM_REACH_MM = 6.0
"""A mask that starts within this distance of an ostium is fed by it."""
SPECK_MM3 = 5.0
CANDIDATES = 12
SHORTEST_WAY_ROUND_MM = 60.0
APART_MM = (15.0, 60.0)
LEFT_TO_RIGHT_OSTIUM = np.array([0.6, 0.7, -0.4])
# The score of a place, in units of 30 mm of height.
PER_HEIGHT_MM = 1 / 30
PER_LOG_CALIBRE = 3.0
PER_LOG_TREE_LENGTH = 1.0
NOT_A_TIP = 1.2  # a very short left main leaves no tip
END_OF_A_GAP = 2.0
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
    scores = _candidates(vessels, tree, score) | dict.fromkeys(fixed.values(), score.max())
    distances = dijkstra(graph_of(edges, len(vessels), lengths), directed=False, indices=list(scores))
    along_mm = dict(zip(scores, distances, strict=True))

    pairs = {}
    for left, right in permutations(scores, 2):
        if fixed.get("left", left) != left or fixed.get("right", right) != right:
            continue
        fit = _pair_fit(vessels.points_ras_mm[right] - vessels.points_ras_mm[left])
        fit = max(fit, -1) if fixed else fit  # an ostium placed oddly must not drag the other one along
        shared = tree[left] == tree[right]
        lag = SECOND_OSTIUM_LAG["shared piece" if shared else "own piece"]
        plausible = min(scores[left], scores[right]) + fit >= score.max() - lag
        if plausible and (not shared or _are_two_trees(vessels, along_mm[left], along_mm[right], right)):
            pairs[left, right] = scores[left] + scores[right] + fit
    if pairs:
        left, right = max(pairs, key=pairs.__getitem__)
        return {"left": left, "right": right}
    only = max(scores, key=scores.__getitem__)
    return fixed or {_side_of(vessels, only, along_mm[only]): only}


def _placed_node(vessels: Vessels, side: Side, position: Position) -> int:
    node = node_at(vessels, position)
    if node is None:
        raise InputError(
            f"The {side} ostium at {position} is more than {OSTIUM_REACH_MM:g} mm from any vessel of "
            f"{vessels.shape.mask.name}. Place it on the vessel, in RAS mm."
        )
    return node


def _scores(vessels: Vessels, gaps: list[Link], tree_length_mm: np.ndarray) -> np.ndarray:
    score = (
        PER_HEIGHT_MM * vessels.points_ras_mm[:, 2]
        + PER_LOG_CALIBRE * np.log(vessels.local_calibre_mm)
        + PER_LOG_TREE_LENGTH * np.log1p(tree_length_mm)
        - NOT_A_TIP * (vessels.degree > 1)
    )
    gap_ends = np.array([end for gap in gaps for end in (gap.source, gap.target)], int)
    score[gap_ends[vessels.degree[gap_ends] == 1]] -= END_OF_A_GAP
    return score


def _candidates(vessels: Vessels, tree: np.ndarray, score: np.ndarray) -> dict[int, float]:
    """The best tips, the best of each tree, and in each tree the place where a left main of no length would be."""

    def best(nodes: np.ndarray) -> list[int]:
        return nodes[np.argsort(-score[nodes], kind="stable")[:CANDIDATES]].tolist()

    tips = np.flatnonzero(vessels.degree <= 1)
    scores = {}
    for thickest in best(best_of_each(tree, score - 1e3 * (vessels.degree <= 1))):
        near = np.array(vessels.node_tree.query_ball_point(vessels.points_mm[thickest], 20, return_sorted=True))
        near = near[(tree[near] == tree[thickest]) & (score[near] >= score[thickest] - 1.5)]
        scores[int(near[vessels.points_ras_mm[near, 0].argmax()])] = score[thickest]  # the aorta lies to its right
    return scores | {tip: score[tip] for tip in best(tips) + best(tips[best_of_each(tree[tips], score[tips])])}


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


def _side_of(vessels: Vessels, ostium: int, along_mm: np.ndarray) -> Side:
    """A lone tree is the left one if its first 80 mm lie well to the left of its ostium."""
    rightward_mm = vessels.points_ras_mm[along_mm <= 80, 0].mean() - vessels.points_ras_mm[ostium, 0]
    return "left" if rightward_mm < -10 else "right"
