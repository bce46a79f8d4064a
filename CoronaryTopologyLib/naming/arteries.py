"""Which artery each centreline node belongs to: an index into ARTERIES, or -1."""

from collections.abc import Iterable

import numpy as np

from ..centreline.graph import OSTIUM_REACH_MM
from ..errors import InputError
from ..input_names import located
from ..settings import ARTERIES, Artery, Position
from ..tree.rooted import Tree

LM, LAD, LCX, RCA = range(4)
LONGEST_LEFT_MAIN_MM = 35.0
SHORTEST_ARTERY_MM = 10.0
SAME_VESSEL_MARGIN_MM = 2.0
NEARBY_MM = 15.0


def name_by_rule(tree: Tree) -> np.ndarray:
    names = np.full(len(tree.vessels), -1)
    if "right" in tree.ostia:
        names[tree.ostia["right"]] = RCA
    if "left" in tree.ostia:
        _name_left_tree(tree, tree.ostia["left"], names)
    return tree.forest.inherited(names)


def followed_nodes(tree: Tree, reference: Tree) -> np.ndarray:
    """For each node of a prediction, the reference's node that it follows, or else its parent's, or else -1."""
    distance, nearest = reference.vessels.node_tree.query(tree.vessels.points_mm)
    follows = distance <= reference.vessels.radius_mm[nearest] + SAME_VESSEL_MARGIN_MM
    starts = (tree.forest.parent < 0) & (distance <= NEARBY_MM)
    followed = np.where((follows | starts) & reference.attached[nearest], nearest, -1)
    for side, node in tree.ostia.items():
        followed[node] = reference.ostia[side]
    return tree.forest.inherited(followed)


def node_named(tree: Tree, name: str, position: Position) -> int:
    """The node at a place to which the user gives a name."""
    distance, node = tree.vessels.node_tree.query(tree.vessels.from_ras(np.array(position)))
    if not len(tree.vessels) or distance > tree.vessels.radius_mm[node] + OSTIUM_REACH_MM:
        raise InputError(
            f"The place {position} given for the {name} is on no vessel of "
            f"{located(tree.vessels.shape.mask.name)}. "
            "Give a point on the artery, in RAS mm."
        )
    return int(node)


def renamed(tree: Tree, names: np.ndarray, overrides: Iterable[tuple[Artery, Position]]) -> np.ndarray:
    """Each override names its branch and all below it; the left main runs from the ostium to its position instead."""
    names, forest = names.copy(), tree.forest
    branch_start = forest.heads(forest.child_count[forest.upstream] > 1)
    for artery, position in overrides:
        node = node_named(tree, artery, position)
        names[forest.path_to(node) if artery == "LM" else forest.below(branch_start[node])] = ARTERIES.index(artery)
    return names


def _name_left_tree(tree: Tree, ostium: int, names: np.ndarray) -> None:
    """The LAD leads to the tree's most anterior point, the LCx to the most posterior one that leaves it early."""
    forest, depth = tree.forest, tree.depth_mm
    anterior = tree.vessels.points_ras_mm[:, 1]
    nodes = np.flatnonzero(tree.root == ostium)
    to_front = forest.path_to(nodes[anterior[nodes].argmax()])
    leaves_at = forest.heads(tree.marks(to_front))
    early = nodes[depth[leaves_at[nodes]] <= LONGEST_LEFT_MAIN_MM]
    behind = early[(depth[early] - depth[leaves_at[early]] >= SHORTEST_ARTERY_MM)]
    back = behind[anterior[behind].argmin()] if behind.size else ostium
    fork = leaves_at[back]
    has_lad = depth[to_front[-1]] - depth[fork] >= SHORTEST_ARTERY_MM
    has_lcx = back != ostium and anterior[back] < anterior[fork] + SHORTEST_ARTERY_MM
    if not (has_lad and has_lcx):
        names[ostium] = LAD if anterior[nodes].mean() >= anterior[ostium] else LCX
        return

    left_main = forest.path_to(fork)
    names[left_main] = LM
    # Anything else that leaves the left main, a ramus above all, goes with the artery on its side.
    mean_anterior = forest.from_tips(anterior) / forest.from_tips(np.ones(len(anterior)))
    lad, lcx = to_front[len(left_main)], forest.path_to(back)[len(left_main)]
    branches = np.setdiff1d(np.flatnonzero(np.isin(forest.parent, left_main)), left_main)
    names[branches] = np.where(mean_anterior[branches] >= mean_anterior[[lad, lcx]].mean(), LAD, LCX)
    names[[lad, lcx]] = LAD, LCX
    reach_mm = tree.farthest_mm - depth
    names[np.setdiff1d(branches[reach_mm[branches] < SHORTEST_ARTERY_MM], [lad, lcx])] = LM
