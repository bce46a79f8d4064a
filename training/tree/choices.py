"""The choices that the search faces in a spoilt phantom, and which are right."""

from dataclasses import dataclass

import numpy as np

from CoronaryTopologyLib.centreline.graph import Vessels
from CoronaryTopologyLib.names import SIDES
from CoronaryTopologyLib.topology.forest import best_of_each
from CoronaryTopologyLib.tree.aorta import SCRAP_MM
from CoronaryTopologyLib.tree.gaps import Gaps
from CoronaryTopologyLib.tree.starts import Starts
from CoronaryTopologyLib.tree.weights import Evidence

from .damage import Example

AT_AN_END_MM = 5.0
MOST_WRONG_PAIRS = 400
MOST_WINDING = 0.5  # more bends the aorta, and the first centimetres, as no patient's are


@dataclass(frozen=True, eq=False)
class Choice:
    """Between N options, of which one or more are right."""

    evidence: Evidence
    right: np.ndarray


def gap_choices(example: Example, gaps: Gaps) -> list[Choice]:
    """For each piece, the gaps that might feed it, and last none of them."""
    vessels, truth = gaps.vessels, example.truth
    away_mm, followed = truth.nearest.query(vessels.points_mm)
    is_artery = (away_mm <= truth.radius_mm[followed] + 1) & ~_is_decoy(example, vessels)
    depth_mm = np.where(is_artery, truth.depth_mm[followed], np.inf)
    first_mm = depth_mm[best_of_each(vessels.piece, -depth_mm)]
    source, target = gaps.ends.T
    root = truth.forest.heads(truth.forest.parent < 0)
    right = is_artery[gaps.ends].all(axis=1) & (root[followed[source]] == root[followed[target]])
    right &= depth_mm[target] <= first_mm[vessels.piece[target]] + AT_AN_END_MM
    fork_mm = truth.depth_mm[truth.forest.common_ancestors(followed[gaps.ends[right]])]
    right[right] = (depth_mm[source[right]] - fork_mm <= AT_AN_END_MM) & (
        depth_mm[target[right]] - fork_mm <= 1.3 * gaps.width_mm[right] + AT_AN_END_MM
    )
    evidence, choices = gaps.evidence(), []
    for piece in np.unique(gaps.pieces[is_artery[source], 1]):
        own = (gaps.pieces[:, 1] == piece) & is_artery[source]  # nothing is ever fed from a decoy
        options = {name: np.append(values[own], 0) for name, values in evidence.items()}
        choices.append(Choice(options, np.append(right[own], not right[own].any())))
    return choices


def ostium_choices(example: Example, starts: Starts) -> list[Choice]:
    """Of each pair of starts. There is no choice to learn from if no start lies near a true ostium."""
    truth, near = example.truth, []
    off_mm, followed = truth.nearest.query(starts.vessels.points_mm[starts.nodes])
    for side in SIDES:  # a start in a scrap of aorta lies off the line, at a depth of 0
        own = (truth.is_right[followed] == (side == "right")) & (off_mm <= SCRAP_MM) & (side in example.sides)
        own &= ~_is_decoy(example, starts.vessels)[starts.nodes]
        depth_mm = np.where(own, truth.depth_mm[followed], np.inf)
        near.append(np.append(depth_mm <= min(depth_mm.min() + 2, SCRAP_MM), side not in example.sides))
    right = np.outer(*near) & starts.possible
    if not right.any() or truth.winding > MOST_WINDING:
        return []
    # The likeliest wrong pairs teach all that there is to learn.
    odds = np.where(right, np.inf, starts.log_odds() + np.random.default_rng(0).gumbel(size=right.shape))
    kept = np.argsort(-odds.ravel())[: min(MOST_WRONG_PAIRS, starts.possible.sum())]
    return [Choice({name: each.ravel()[kept] for name, each in starts.evidence().items()}, right.ravel()[kept])]


def _is_decoy(example: Example, vessels: Vessels) -> np.ndarray:
    firsts = np.unique(vessels.shape.pieces, return_index=True)[1]
    return example.decoys.contains(vessels.shape.mask.voxels.keys[firsts])[vessels.piece]
