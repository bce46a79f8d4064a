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
CANDIDATES = 24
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
    tips = np.flatnonzero(vessels.degree <= 1)
    places = np.union1d(tips[best_of_each(tree[tips], score[tips])], best_of_each(tree, score))
    best_tips = tips[np.argsort(-score[tips], kind="stable")[:CANDIDATES]]
    places = places[np.argsort(-score[places], kind="stable")[:CANDIDATES]]
    nodes = np.unique([*places, *best_tips, *fixed.values()]).tolist()
    distances = dijkstra(graph_of(edges, len(vessels), lengths), directed=False, indices=nodes)
    along_mm = dict(zip(nodes, distances, strict=True))

    pairs = {}
    for left, right in permutations(nodes, 2):
        if fixed.get("left", left) == left and fixed.get("right", right) == right:
            fit = _pair_fit(vessels.points_ras_mm[right] - vessels.points_ras_mm[left], along_mm[left][right])
            lag = SECOND_OSTIUM_LAG["shared piece" if tree[left] == tree[right] else "own piece"]
            if min(score[left], score[right]) + fit >= score.max() - lag:
                pairs[left, right] = score[left] + score[right] + fit
    if pairs:
        left, right = max(pairs, key=pairs.__getitem__)
        return {"left": left, "right": right}
    only = int(score.argmax())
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


def _pair_fit(left_to_right_mm: np.ndarray, along_mm: float) -> float:
    """Zero for two ostia that lie as usual, and less the less they do."""
    apart_mm = float(np.linalg.norm(left_to_right_mm))
    if along_mm < max(60.0, 2 * apart_mm):  # two trees that touch are joined only by a long way round
        return -np.inf
    outside_mm = max(APART_MM[0] - apart_mm, apart_mm - APART_MM[1], 0.0)
    return float(left_to_right_mm @ LEFT_TO_RIGHT_OSTIUM) / max(apart_mm, 1e-6) - 1 - outside_mm / 10


def _side_of(vessels: Vessels, ostium: int, along_mm: np.ndarray) -> Side:
    """A lone tree is the left one if its first 80 mm lie well to the left of its ostium."""
    rightward_mm = vessels.points_ras_mm[along_mm <= 80, 0].mean() - vessels.points_ras_mm[ostium, 0]
    return "left" if rightward_mm < -10 else "right"
