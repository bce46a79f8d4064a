"""The main vessel of each artery: its nodes from the ostium, as far as it is perfused."""

import numpy as np

from ..settings import ARTERIES, Artery
from .anatomy import Anatomy
from .arteries import LAD, LCX, RCA


def main_paths(anatomy: Anatomy) -> dict[Artery, np.ndarray]:
    """At every fork, the main vessel is the branch that feeds most, counting what lies beyond a gap."""
    tree = anatomy.tree
    paths: dict[Artery, np.ndarray] = {}
    for artery in (LAD, LCX, RCA):
        own = tree.attached & (anatomy.names == artery)
        fed_mm3 = tree.forest.from_tips(tree.volume_mm3 * own)
        if fed_mm3.any():
            on_main = tree.forest.heads(~tree.forest.favourites(fed_mm3)) == tree.root[fed_mm3.argmax()]
            paths |= _to_deepest(anatomy, ARTERIES[artery], on_main & own)
    return paths


def main_paths_after(
    prediction: Anatomy, reference: Anatomy, reference_paths: dict[Artery, np.ndarray]
) -> dict[Artery, np.ndarray]:
    """A prediction's main vessels are those that follow its reference's, so that the two can be compared."""
    wanted = reference.tree
    paths: dict[Artery, np.ndarray] = {}
    distance_mm, nearest = wanted.vessels.node_tree.query(prediction.tree.vessels.points_mm)
    follows = distance_mm <= wanted.vessels.radius_mm[nearest]
    for artery, path in reference_paths.items():
        own = prediction.names == ARTERIES.index(artery)
        paths |= _to_deepest(prediction, artery, own & follows & wanted.marks(path)[nearest])
    return paths


def _to_deepest(anatomy: Anatomy, artery: Artery, candidates: np.ndarray) -> dict[Artery, np.ndarray]:
    tree = anatomy.tree
    ends = np.flatnonzero(candidates & tree.perfused)
    return {artery: tree.forest.path_to(ends[tree.depth_mm[ends].argmax()])} if ends.size else {}
