"""Which of several links feeds a loose piece. The wrong one would put its gap in another artery."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lengths import edge_lengths, settled
from ..topology.forest import best_of_each, graph_of
from ..volumes.voxels import keys_of
from .ends import GENTLEST_ELBOW, heading
from .links import MOST_TIPS, SHORTEST_PIECE_MM, Link, edges_with

FARTHEST_MM, FARTHEST_SIDE_MM = 26.0, 22.0
OWN_MOUTH_MM = 15.0
SHORTEST_RESORT_MM = 12.0
FACING, SQUARELY = 0.4, 0.8  # cosines
MOST_LINKS = 300  # more are noise, and each costs a search of the whole tree
LONGEST_STUMP_MM = 4.0  # beyond the wall: tracing prunes a shorter one

# What makes a link less likely, in mm of gap. They were fitted on cut phantoms and real trees.
PER_TURN, PER_TURN_OF_A_BEND, FROM_NO_TIP, PER_STUMP_MM = 8.0, 13.0, 4.0, -1.5
PER_THIN_END, PER_WIDENING = 27.0, 30.0  # times the logarithm of how much wider the piece gets than each end
PER_DEPTH_MM = 0.35  # from the ostium, since two arteries may end tip to tip
OUT_OF_A_MOUTH = 15.0  # an ostium points across the aorta, and so at much
AS_LIKELY = 8.0


def last_resorts(vessels: Vessels) -> list[Link]:
    """From each end or bend to those of other pieces that it faces, and from each tip to the nearest side of each."""
    points, piece, length_mm = vessels.points_mm, vessels.piece, vessels.piece_length_mm[vessels.piece]
    sharpest = np.ones(len(vessels), bool)
    for one, other in (vessels.edges.T, vessels.edges.T[::-1]):
        sharpest[one[vessels.endness[one] < vessels.endness[other]]] = False
    is_end = (vessels.degree != 2) | (sharpest & (vessels.endness >= GENTLEST_ELBOW / 2))
    ends = np.flatnonzero(is_end & (length_mm >= SHORTEST_PIECE_MM))
    if len(vessels.piece_length_mm) < 2 or not 2 <= len(ends) <= MOST_TIPS:
        return []
    pairs = [ends[KDTree(points[ends]).query_pairs(FARTHEST_MM, output_type="ndarray")]]
    for tip in ends[(vessels.degree[ends] == 1) & (length_mm[ends] >= SHORTEST_RESORT_MM)].tolist():
        near = np.array(vessels.node_tree.query_ball_point(points[tip], FARTHEST_SIDE_MM, return_sorted=True))
        nearest = near[best_of_each(piece[near], -settled(np.linalg.norm(points[near] - points[tip], axis=1)))]
        pairs.append(np.column_stack([nearest, np.full(len(nearest), tip)])[length_mm[nearest] >= SHORTEST_PIECE_MM])
    both = np.unique(np.sort(np.vstack(pairs), axis=1), axis=0)
    both = both[piece[both[:, 0]] != piece[both[:, 1]]]
    alignment, is_tip = _alignments(vessels, both), vessels.degree[both] <= 1
    long = length_mm[both].min(axis=1) >= SHORTEST_RESORT_MM
    faces = np.where(is_tip, alignment >= np.where(long, FACING, SQUARELY)[:, None], True).all(axis=1)
    faces &= is_tip.any(axis=1) | (long & (alignment.min(axis=1) >= 0))
    widths_mm = settled(edge_lengths(points, both[faces])).tolist()
    return [
        Link(source, target, width) for (source, target), width in zip(both[faces].tolist(), widths_mm, strict=True)
    ]


def own_mouths(vessels: Vessels, ostia: list[int], ostium: int, others: list[Link]) -> list[Link]:
    """To each loose tip near `ostium` that no other link ties to its piece: a vessel that rose beside it."""
    piece, width_mm = vessels.piece, settled(np.linalg.norm(vessels.points_mm - vessels.points_mm[ostium], axis=1))
    ends = np.array([(link.source, link.target) for link in others], int).reshape(-1, 2)
    tied = piece[ends[(piece[ends] == piece[ostium]).any(axis=1) & (width_mm[ends].max(axis=1) <= FARTHEST_MM)]]
    loose = ~np.isin(piece, [*tied.ravel(), *piece[ostia]])
    tips = loose & (vessels.degree == 1) & (vessels.piece_length_mm[piece] >= SHORTEST_PIECE_MM)
    return [
        Link(ostium, tip, float(width_mm[tip]))
        for tip in np.flatnonzero(tips & (width_mm <= OWN_MOUTH_MM)).tolist()
        if heading(vessels, tip) @ (vessels.points_mm[ostium] - vessels.points_mm[tip]) >= 0
    ]


def attach(vessels: Vessels, candidates: list[Link], ostia: list[int], bridges: list[Link]) -> list[Link]:
    """Those candidates that each bring one more piece to the trees, the likeliest first; turned to face it."""
    if not candidates or not ostia:
        return []
    edges, chosen = edges_with(vessels, bridges), list[Link]()
    graph = graph_of(edges, len(vessels), edge_lengths(vessels.points_mm, edges))
    graph = graph + graph.T
    depth_mm = dijkstra(graph, True, ostia, min_only=True)
    ends = np.array([(link.source, link.target) for link in candidates])
    ends, width_mm = np.vstack([ends, ends[:, ::-1]]), np.tile([link.width_mm for link in candidates], 2)
    backwards = np.isin(ends[:, 0], ostia) & (vessels.piece_length_mm[vessels.piece[ends[:, 0]]] > FARTHEST_MM)
    backwards &= (vessels.degree[ends[:, 0]] == 1) & (width_mm > OWN_MOUTH_MM)
    cost = width_mm + _misfit(vessels, ends) + OUT_OF_A_MOUTH * backwards
    while (crossing := np.flatnonzero(np.isfinite(depth_mm[ends[:, 0]]) & np.isinf(depth_mm[ends[:, 1]]))).size:
        if len(chosen) == MOST_LINKS:
            break
        best = crossing[settled(cost[crossing] + PER_DEPTH_MM * depth_mm[ends[crossing, 0]]).argmin()]
        source, target = ends[best].tolist()
        chosen.append(Link(source, target, float(width_mm[best])))
        depth_mm = np.minimum(depth_mm, depth_mm[source] + width_mm[best] + dijkstra(graph, True, target))
    return chosen


def rival(vessels: Vessels, candidates: list[Link], chosen: list[Link], tree_of: np.ndarray) -> Link | None:
    """A link by which the other tree could as well feed a loose piece, as where two arteries end tip to tip.

    `tree_of` holds each node's ostium, or -1.
    """
    ends = np.array([(link.source, link.target) for link in candidates], int).reshape(-1, 2)
    trees, gaps = tree_of[ends], [link for link in chosen if not link.bridged]
    far_ends = (trees >= 0) & (trees != ends) & (vessels.degree[ends] == 1)
    ends = ends[far_ends.all(axis=1) & (trees[:, 0] != trees[:, 1])]
    if not len(ends) or not gaps:
        return None
    ends, taken = np.vstack([ends, ends[:, ::-1]]), np.array([(link.source, link.target) for link in gaps])
    cost_of_piece = np.full(len(vessels.piece_length_mm), -np.inf)
    cost_of_piece[vessels.piece[taken[:, 1]]] = edge_lengths(vessels.points_mm, taken) + _misfit(vessels, taken)
    width_mm = edge_lengths(vessels.points_mm, ends)
    excess = settled(width_mm + _misfit(vessels, ends)) - cost_of_piece[vessels.piece[ends[:, 1]]]
    best = excess.argmin()
    source, target = ends[best].tolist()
    return Link(source, target, float(width_mm[best])) if excess[best] <= AS_LIKELY else None


def _misfit(vessels: Vessels, ends: np.ndarray) -> np.ndarray:
    """Of (L, 2) links, each from its first node into the piece of its second."""
    calibre_mm, widest_mm = vessels.end_calibre_mm, np.zeros(len(vessels.piece_length_mm))
    np.maximum.at(widest_mm, vessels.piece, calibre_mm)
    thinness = np.log(widest_mm[vessels.piece[ends[:, 1:]]] / calibre_mm[ends])
    is_tip, alignment = vessels.degree[ends] <= 1, _alignments(vessels, ends)
    of_a_bend = PER_TURN_OF_A_BEND * (1 - alignment * vessels.endness[ends] ** 0.5) + [FROM_NO_TIP, 0]
    of_ends = np.where(is_tip, PER_TURN * (1 - alignment), of_a_bend + PER_STUMP_MM * _stumps_mm(vessels, ends))
    return of_ends.sum(axis=1) + PER_THIN_END * thinness[:, 1] + PER_WIDENING * thinness[:, 0].clip(min=0)


def _alignments(vessels: Vessels, ends: np.ndarray) -> np.ndarray:
    """(L, 2): the cosine between where each end points and the way to the other."""
    nodes, numbers = np.unique(ends, return_inverse=True)
    headings = np.array([heading(vessels, node) for node in nodes.tolist()]).reshape(-1, 3)
    return np.einsum("lex,lex->le", headings[numbers.reshape(ends.shape)], _towards(vessels, ends))


def _stumps_mm(vessels: Vessels, ends: np.ndarray) -> np.ndarray:
    """(L, 2): how far beyond its vessel's wall the mask reaches from each end towards the other."""
    mask, steps_mm = vessels.shape.mask, np.arange(0.25, LONGEST_STUMP_MM, 0.5)
    out_mm = vessels.local_calibre_mm[ends][..., None] + steps_mm
    points = vessels.points_mm[ends][:, :, None] + out_mm[..., None] * _towards(vessels, ends)[:, :, None]
    inside = mask.voxels.contains(keys_of(np.rint(points / mask.grid.spacing_mm))).reshape(out_mm.shape)
    return 0.5 * inside.cumprod(axis=2).sum(axis=2) * ~inside[:, :, -1]


def _towards(vessels: Vessels, ends: np.ndarray) -> np.ndarray:
    across = vessels.points_mm[ends[:, ::-1]] - vessels.points_mm[ends]
    return across / np.linalg.norm(across, axis=2, keepdims=True).clip(min=1e-9)
