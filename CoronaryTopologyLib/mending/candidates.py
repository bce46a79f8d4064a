"""Which ends of a mask's pieces might belong together, by shape alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..centreline.graph import Vessels
from ..evaluation.stumps import Stumps
from ..geometry.lines import unit
from ..topology.forest import best_of_each
from ..tree.links import Link

FARTHEST_MM, FARTHEST_SIDE_MM = 24.0, 19.0
"""Between centrelines, which stop a few mm short of each face of a gap."""
SHORTEST_PIECE_MM, SMALLEST_PIECE_MM3 = 3.0, 20.0
NEAR_MM = 2.5  # ends this near each other say little by where they point
LEAST_ALIGNMENT = 0.2
# What makes a candidate less likely, in units of 10 mm of gap.
PER_MM, PER_TURN, TO_A_SIDE, INTO_A_SIDE, PER_WIDENING, PER_NARROWING = 0.1, 2.5, 0.7, 1.0, 1.2, 0.7
PER_SHORTNESS = 1.5
SUSPECTED, DOUBTFUL, DEAREST = 3.0, 3.5, 5.2
SHORT_PIECE_MM, LONG_PIECE_MM = 8.0, 30.0
WAVER = 1.2  # a stump often lies in a lesion, and is thinner than its vessel
NEAR_A_TIP = 0.4  # the share of a side's cost within NEAR_MM of a tip, which may be bent


@dataclass(frozen=True)
class Candidate:
    """From a node of the piece that would feed, to a node of the piece that would be fed."""

    source: int
    target: int
    cost: float
    alignment: float = 0.0
    """The least cosine between the way across and where a tip points."""
    doubtful: bool = False
    """The shapes fit poorly, the piece is short, or a likelier way has failed; so more is asked of the image."""


def sizeable(vessels: Vessels) -> np.ndarray:
    """Marks the pieces that are more than specks."""
    volume_mm3 = vessels.shape.piece_sizes * vessels.shape.mask.grid.voxel_mm3
    return (vessels.piece_length_mm >= SHORTEST_PIECE_MM) | (volume_mm3 >= SMALLEST_PIECE_MM3)


def find_candidates(vessels: Vessels, stumps: Stumps) -> list[Candidate]:
    """From each tip to the tips and sides near it, both ways round; likeliest first."""
    points, piece, calibre_mm = vessels.points_ras_mm, vessels.piece, vessels.local_calibre_mm
    usable = sizeable(vessels)[piece]
    is_tip, widest_mm = usable & (vessels.degree <= 1), np.zeros(len(vessels.piece_length_mm))
    np.maximum.at(widest_mm, piece, calibre_mm)
    headings = np.zeros_like(points)
    for tip in np.flatnonzero(is_tip).tolist():
        heading = stumps.at(tip, points[tip]).heading
        headings[tip] = 0 if heading is None else heading

    sideness = 1.0 * ~is_tip
    for tip in np.flatnonzero(is_tip).tolist():
        near = np.array(vessels.node_tree.query_ball_point(vessels.points_mm[tip], NEAR_MM))
        sideness[near] = np.minimum(sideness[near], np.where(piece[near] == piece[tip], NEAR_A_TIP, 1))

    found = []
    for tip in np.flatnonzero(is_tip).tolist():
        near = np.array(vessels.node_tree.query_ball_point(vessels.points_mm[tip], FARTHEST_MM, return_sorted=True))
        near = near[usable[near] & (piece[near] != piece[tip])]
        offsets = points[near] - points[tip]
        distance_mm, ways = np.linalg.norm(offsets, axis=1), unit(offsets)
        trust = distance_mm**2 / (distance_mm**2 + NEAR_MM**2)
        own, other = (
            trust * np.where(heading.any(axis=-1), 1 - (ways * heading).sum(axis=1), 0.15)
            for heading in (headings[tip], -headings[near])
        )
        turn = np.where(is_tip[near], own + other, 2 * own)
        alignment = 1 - np.maximum(own, other * is_tip[near])
        cost = PER_MM * distance_mm + PER_TURN * turn + TO_A_SIDE * sideness[near]
        possible = (alignment >= LEAST_ALIGNMENT) & (is_tip[near] | (distance_mm <= FARTHEST_SIDE_MM))
        sides = np.flatnonzero(possible & ~is_tip[near])
        for n in [*np.flatnonzero(possible & is_tip[near]), *sides[best_of_each(piece[near[sides]], -cost[sides])]]:
            node = int(near[n])
            for source, target in [(node, tip)] + [(tip, node)] * (not is_tip[node]):
                total = round(float(cost[n] + _misfit(vessels, source, target, sideness, widest_mm)), 6)
                length_mm = vessels.piece_length_mm[piece[target]]
                doubtful = length_mm < SHORT_PIECE_MM or (total > DOUBTFUL and length_mm < LONG_PIECE_MM)
                found.append(Candidate(source, target, total, float(alignment[n]), bool(doubtful)))
    return sorted((each for each in found if each.cost <= DEAREST), key=lambda each: each.cost)


def suspected(vessels: Vessels, links: Iterable[Link]) -> list[Candidate]:
    """Every gap that an evaluation reports gets an answer. It finds those between two bends, which have no tip."""
    length_mm, usable = vessels.piece_length_mm[vessels.piece], sizeable(vessels)[vessels.piece]
    return [
        Candidate(link.source, link.target, SUSPECTED, doubtful=bool(length_mm[link.target] < LONG_PIECE_MM))
        for link in links
        if usable[link.target]
    ]


def _misfit(vessels: Vessels, source: int, target: int, sideness: np.ndarray, widest_mm: np.ndarray) -> float:
    """An artery only narrows, though not at once; it is entered at an end; and most short pieces are not artery."""
    calibre_mm, loose = vessels.local_calibre_mm, vessels.piece[target]
    return (
        PER_WIDENING * max(np.log(widest_mm[loose] / calibre_mm[source] / WAVER), 0)
        + PER_NARROWING * max(np.log(calibre_mm[source] / calibre_mm[target]), 0) * (sideness[source] < 1)
        + INTO_A_SIDE * sideness[target] ** 2
        + PER_SHORTNESS * max(1 - vessels.piece_length_mm[loose] / (2 * SHORT_PIECE_MM), 0)
    )
