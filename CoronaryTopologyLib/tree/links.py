"""Where the pieces of a mask may belong together: across a small gap, or as one continues another."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lengths import settled
from ..topology.forest import best_of_each
from .ends import elbows, heading

# A tip looks ahead 6 mm plus 6 times its radius, up to 18 mm, between centrelines. Those stop a radius short of a cut.
LOOK_AHEAD_MM, LOOK_AHEAD_RADII, FARTHEST_MM = 6.0, 6.0, 18.0
TO_A_SIDE = 0.7  # the share of that reach at which it sees the side of a vessel that it does not point straight at
NARROWEST_TIP, NARROWEST_PARENT = 0.5, 0.75  # of its own calibre: a vessel does not come from a far thinner one
TOUCHES_TIP_MM, TOUCHES_SIDE_MM = 4.0, 2.0  # so near, a tip's heading is not asked
SHORTEST_PIECE_MM = 3.0
SMALLEST_STUMP_MM3 = 20.0
LONG_GAP_MM, LONG_PIECE_MM = 40.0, 30.0
BENT_GAP_MM, BENT_ALIGNMENT = 24.0, 0.9  # a shorter gap may span a bend; the sum of its two cosines
MOST_TIPS = 1000  # more are noise, in which some two tips always face each other
SHARP_ELBOW = 0.3  # in `endness`: a right angle has 0.7
MIN_ALIGNMENT = 0.6  # the cosine between a tip's heading and the way across the gap


@dataclass(frozen=True)
class Link:
    """From a node of one piece to a node of another."""

    source: int
    target: int
    width_mm: float
    bridged: bool = False


def bridges(vessels: Vessels, fed: np.ndarray, limit_mm: float) -> list[Link]:
    """Join each loose piece to a fed one across a gap under `limit_mm`, until none is near.

    `fed` marks the pieces that hold an ostium. A piece is joined once, so left never meets right.
    """
    shape, spacing = vessels.shape, vessels.shape.mask.grid.spacing_mm
    border = shape.mask.voxels.border
    if fed.all():
        return []
    points, node = shape.in_mm(border), vessels.wall.node_of_border
    piece = vessels.piece[node]
    frontier, loose, found = np.flatnonzero(fed[piece]), np.flatnonzero(~fed[piece]), []
    while frontier.size and loose.size:
        tree = KDTree(points[frontier], balanced_tree=False, compact_nodes=False)
        # The nearest centres need not have the nearest faces, so look at several.
        distance, nearest = tree.query(points[loose], 8, distance_upper_bound=limit_mm + np.linalg.norm(spacing))
        rows, columns = np.nonzero(np.isfinite(distance))
        targets, sources = loose[rows], frontier[nearest[rows, columns]]
        widths = settled(np.linalg.norm((np.abs(points[targets] - points[sources]) - spacing).clip(min=0), axis=1))
        # Two cut faces are equally near all over; cross where their centrelines are nearest.
        spans = np.linalg.norm(vessels.points_mm[node[targets]] - vessels.points_mm[node[sources]], axis=1)
        best = best_of_each(piece[targets], -(widths + 1e-5 * spans))
        best = best[widths[best] < limit_mm]
        found += [Link(int(node[sources[n]]), int(node[targets[n]]), float(widths[n]), True) for n in best]
        joined = np.isin(piece[loose], piece[targets[best]])
        frontier, loose = loose[joined], loose[~joined]
    return found


def suspected_gaps(vessels: Vessels) -> list[Link]:
    """With no reference: the likeliest first."""
    return continuations(vessels) + long_gaps(vessels)


def continuations(vessels: Vessels) -> list[Link]:
    """From each end to the other piece that it points at, shortest first."""
    points, piece, calibre = vessels.points_mm, vessels.piece, vessels.local_calibre_mm
    volume_mm3 = vessels.shape.piece_sizes * vessels.shape.mask.grid.voxel_mm3
    sizeable = ((vessels.piece_length_mm >= SHORTEST_PIECE_MM) | (volume_mm3 >= SMALLEST_STUMP_MM3))[piece]
    if len(np.unique(piece[sizeable])) < 2:
        return []
    found = []
    for tip in _ends(vessels, sizeable).tolist():
        reach_mm = min(LOOK_AHEAD_MM + LOOK_AHEAD_RADII * calibre[tip], FARTHEST_MM)
        near = np.array(vessels.node_tree.query_ball_point(points[tip], reach_mm, return_sorted=True))
        offsets = points[near] - points[tip]
        distance = np.linalg.norm(offsets, axis=1)
        alignment = offsets @ heading(vessels, tip) / distance.clip(min=1e-9)
        ahead = alignment >= MIN_ALIGNMENT
        # Thinning bends a line near a blunt end, so the heading of a tip that close says little.
        to_tip = (vessels.degree[near] <= 1) & (NARROWEST_TIP * calibre[tip] < calibre[near])
        between_walls_mm = distance - vessels.radius_mm[tip] - vessels.radius_mm[near]
        touching = between_walls_mm <= np.where(to_tip, TOUCHES_TIP_MM, TOUCHES_SIDE_MM)
        # As a branch meets its parent: from nearer, unless it points straight at it.
        to_side = (distance <= reach_mm * np.maximum(TO_A_SIDE, alignment**2)) & (
            calibre[near] > NARROWEST_PARENT * calibre[tip]
        )
        eligible = np.flatnonzero(
            (piece[near] != piece[tip]) & sizeable[near] & (ahead | touching) & (to_tip | to_side)
        )
        if eligible.size:
            best = eligible[settled(distance[eligible]).argmin()]
            found.append(Link(int(tip), int(near[best]), float(settled(distance[best]))))
    return sorted(found, key=lambda link: link.width_mm)


def _ends(vessels: Vessels, among: np.ndarray) -> np.ndarray:
    """The tips, and each piece's widest sharp elbow: a piece that was cut just before a fork starts with one."""
    sharpness, bends = vessels.endness, elbows(vessels)
    bends = bends[among[bends] & (sharpness[bends] >= SHARP_ELBOW)]
    widest = best_of_each(vessels.piece[bends], settled(vessels.wide_calibre_mm * (1 + sharpness))[bends])
    return np.append(np.flatnonzero((vessels.degree == 1) & among), bends[widest])


def long_gaps(vessels: Vessels) -> list[Link]:
    """Between two tips that face each other, one on a long piece; shortest first."""
    points, length_mm = vessels.points_mm, vessels.piece_length_mm[vessels.piece]
    tips = np.flatnonzero((vessels.degree == 1) & (length_mm >= SHORTEST_PIECE_MM))
    if not 2 <= len(tips) <= MOST_TIPS:
        return []
    pairs = KDTree(points[tips]).query_pairs(LONG_GAP_MM, output_type="ndarray")
    headings, ends = np.array([heading(vessels, tip) for tip in tips.tolist()])[pairs], tips[pairs]
    across = points[ends[:, 1]] - points[ends[:, 0]]
    width_mm = np.linalg.norm(across, axis=1)
    alignment = np.einsum("pex,px->pe", headings, across) * [1, -1] / width_mm[:, None].clip(min=1e-9)
    round_a_bend = (width_mm <= BENT_GAP_MM) & (alignment.sum(axis=1) >= BENT_ALIGNMENT) & (alignment.min(axis=1) > 0)
    facing = (alignment.min(axis=1) >= MIN_ALIGNMENT) | round_a_bend
    chosen = facing & (np.diff(vessels.piece[ends])[:, 0] != 0) & (length_mm[ends].max(axis=1) >= LONG_PIECE_MM)
    found = sorted(zip(settled(width_mm[chosen]).tolist(), ends[chosen].tolist(), strict=True))
    return [Link(source, target, width) for width, (source, target) in found]


def edges_with(vessels: Vessels, links: list[Link]) -> np.ndarray:
    extra = np.array([(link.source, link.target) for link in links], int).reshape(-1, 2)
    return np.concatenate([vessels.edges, extra])
