"""How much of the reference's centreline a prediction follows (Schaap et al. 2009)."""

import numpy as np

from ..metrics.overlap import share
from ..tree.rooted import Tree

FORGIVEN_START_MM = 5.0
WIDE_MM = 1.5


def centreline_overlap(prediction: Tree, reference: Tree) -> dict[str, float | None]:
    """Schaap's three overlaps, for trees: by length, with each point matched to the other centreline's nearest."""
    wanted, found = reference.vessels, prediction.vessels
    wanted_mm, found_mm = _vessel_mm(reference), _vessel_mm(prediction)
    followed, nearest, on_course = np.zeros(len(wanted), bool), np.zeros(len(found), int), np.zeros(len(found), bool)
    if len(wanted) and len(found):
        followed = found.node_tree.query(wanted.points_mm)[0] <= wanted.radius_mm
        distance_mm, nearest = wanted.node_tree.query(found.points_mm)
        on_course = distance_mm <= wanted.radius_mm[nearest]

    def overlap(part: np.ndarray) -> float | None:
        if not wanted_mm[part].sum():
            return None
        matched_mm = wanted_mm[part & followed].sum() + found_mm[part[nearest] & on_course].sum()
        return float(matched_mm / (wanted_mm[part].sum() + found_mm[part[nearest]].sum()))

    past_error = reference.forest.from_root(~followed & (reference.depth_mm > FORGIVEN_START_MM), np.maximum)
    return {
        "centreline_overlap": overlap(np.ones(len(wanted), bool)),
        "centreline_overlap_first": share(float(wanted_mm[followed & ~past_error].sum()), float(wanted_mm.sum())),
        "centreline_overlap_wide": overlap(2 * reference.forest.from_tips(wanted.radius_mm, np.maximum) >= WIDE_MM),
    }


def _vessel_mm(tree: Tree) -> np.ndarray:
    """Each node's step, but for those across a gap."""
    return np.where(tree.marks([link.target for link in tree.links]), 0, tree.step_mm)
