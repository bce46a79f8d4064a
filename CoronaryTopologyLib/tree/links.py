"""The links by which pieces of a mask are fed, though no voxel joins them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lengths import settled
from ..geometry.lines import unit
from ..topology.forest import best_of_each
from .gaps import LONG_PIECE_MM, Gaps

SIDE_BY_SIDE_MM, OUT_OF_LEVEL_MM = 10.0, 2.5
PARALLEL = 0.65  # a cosine. Where a left main is merely missing, its two branches start at a wider angle
LEAST_LOG_ODDS = (-2.0, -6.0)
"""To feed a short piece, and a long one. Once the ostia are known, a long piece must be fed from somewhere."""


@dataclass(frozen=True)
class Link:
    """From a node of one piece to a node of another."""

    source: int
    target: int
    width_mm: float
    kind: Literal["gap", "bridge", "mouth"] = "gap"
    """Flow stops at a gap, and crosses a bridge. A mouth rises from the aorta beside the ostium."""


def mouths(vessels: Vessels, ostia: list[int], left_ostium: int | None) -> list[Link]:
    """To each piece that leaves the aorta beside an ostium; and with no left main, to the LAD's or the LCx's twin."""
    points, piece, found = vessels.points_mm, vessels.piece, list[Link]()
    for ostium in ostia:
        away_mm = settled(np.linalg.norm(points - points[ostium], axis=1))
        rises = vessels.on_aorta & vessels.on_aorta[ostium]
        if ostium == left_ostium and vessels.piece_length_mm[piece[ostium]] >= LONG_PIECE_MM:
            outwards = unit(vessels.heading + vessels.heading[ostium])
            level = np.abs(np.einsum("nx,nx->n", points - points[ostium], outwards)) <= OUT_OF_LEVEL_MM
            twins = level & (vessels.degree == 1) & (vessels.heading @ vessels.heading[ostium] > PARALLEL)
            rises |= twins & (vessels.piece_length_mm[piece] >= LONG_PIECE_MM)
        taken = piece[[*ostia, *(each.target for each in found)]]
        near = np.flatnonzero(rises & (away_mm <= SIDE_BY_SIDE_MM) & ~np.isin(piece, taken))
        near = near[best_of_each(piece[near], SIDE_BY_SIDE_MM * vessels.endness[near] - away_mm[near])]
        found += [Link(ostium, node, float(away_mm[node]), "mouth") for node in near.tolist()]
    return found


def bridges(vessels: Vessels, fed: np.ndarray, limit_mm: float) -> list[Link]:
    """Join each loose piece to a fed one across a gap under `limit_mm`, until none is near.

    `fed` marks pieces. A piece is joined once, so left never meets right.
    """
    shape, spacing = vessels.shape, vessels.shape.mask.grid.spacing_mm
    if fed.all():
        return []
    points, node = shape.in_mm(shape.mask.voxels.border), vessels.wall.node_of_border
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
        found += [Link(int(node[sources[n]]), int(node[targets[n]]), float(widths[n]), "bridge") for n in best]
        joined = np.isin(piece[loose], piece[targets[best]])
        frontier, loose = loose[joined], loose[~joined]
    return found


def likeliest_gaps(gaps: Gaps, fed: np.ndarray) -> list[Link]:
    """Prim's algorithm, from the pieces marked `fed`: each gap brings one more to the trees."""
    fed, found = fed.copy(), []
    least = np.interp(
        gaps.vessels.piece_length_mm[gaps.pieces[:, 1]], np.array([0.7, 1.4]) * LONG_PIECE_MM, LEAST_LOG_ODDS
    )
    order = np.argsort(-gaps.log_odds, kind="stable")
    order = order[(gaps.log_odds >= least)[order]]
    while (crossing := order[fed[gaps.pieces[order, 0]] & ~fed[gaps.pieces[order, 1]]]).size:
        found.append(link_across(gaps, crossing[0]))
        fed[gaps.pieces[crossing[0], 1]] = True
    return found


def link_across(gaps: Gaps, number: int) -> Link:
    source, target = gaps.ends[number].tolist()
    return Link(source, target, float(gaps.width_mm[number]))
