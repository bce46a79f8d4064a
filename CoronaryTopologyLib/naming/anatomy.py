"""One mask's anatomy, whole: its rooted tree, its names and its taper."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..centreline.graph import Vessels
from ..names import BRANCHES_OF, Branch
from ..settings import ARTERIES, Artery, Position, Settings
from ..tree.doubts import missing_parts, odd_shapes, unsure_ostia
from ..tree.feeding import last_resorts, own_mouths
from ..tree.links import continuations
from ..tree.ostia import OstiumSearch, Side, node_at
from ..tree.rooted import Tree, root_tree
from ..tree.taper import Taper, fit_taper
from ..tree.tracing import trace as trace
from .arteries import followed_nodes, name_by_rule, node_named, renamed
from .branches import Branches, branches_following, name_branches


@dataclass(frozen=True, eq=False)
class Anatomy:
    tree: Tree
    names: np.ndarray
    """For each node, an index into ARTERIES, or -1 on a piece that belongs to no tree."""
    doubts: list[str]
    """Reasons not to trust the ostia, the names or the flow, each a clause; the gravest first."""
    grave_doubts: list[str]
    """Those of `doubts` that leave the ostia or the tree itself in question, so that no FFR can clear the heart."""
    branch_names: tuple[tuple[Branch, Position], ...] = ()
    """The user's own."""
    names_in_doubt: bool = False
    reference: "Anatomy | None" = None
    """The one that it takes its ostia and names from."""

    @cached_property
    def branches(self) -> Branches:
        if self.reference:
            return branches_following(self.tree, self.reference.branches)
        return name_branches(self.tree, self.names, self.branch_names, np.full(len(self.names), self.names_in_doubt))

    @cached_property
    def taper(self) -> Taper:
        return fit_taper(self.tree)

    def artery(self, node: int) -> Artery:
        """Of a node that has a name."""
        return ARTERIES[self.names[node]]

    def artery_or_none(self, node: int) -> Artery | None:
        return self.artery(node) if self.names[node] >= 0 else None


def anatomy_alone(search: OstiumSearch, settings: Settings) -> Anatomy:
    """For a reference, or a prediction that has none."""
    vessels = search.vessels
    given: dict[Side, Position | None] = {"left": settings.left_ostium_ras_mm, "right": settings.right_ostium_ras_mm}
    placed = {side: position for side, position in given.items() if position is not None and len(vessels)}
    search = replace(search, placed=placed) if placed else search
    ostia, gaps = search.found
    gaps = gaps + last_resorts(vessels)
    if "left" in ostia:
        gaps += own_mouths(vessels, list(ostia.values()), ostia["left"], gaps)
    tree = root_tree(vessels, ostia, gaps, settings.bridge_mm)
    names, unsure = name_by_rule(tree)
    if len(vessels) and settings.artery_names:
        names, unsure = renamed(tree, names, settings.artery_names), []
    for branch, position in settings.branch_names if len(vessels) else ():
        named = names[node_named(tree, branch, position)]
        moved = [each for each in ARTERIES if branch in BRANCHES_OF[each] and ARTERIES.index(each) != named]
        names = renamed(tree, names, [(artery, position) for artery in moved])
    lacking, mild = missing_parts(tree, names)
    misplaced = unsure_ostia(search)
    grave = odd_shapes(tree) + misplaced + lacking
    return Anatomy(tree, names, grave + mild + unsure, grave, settings.branch_names, bool(misplaced or unsure))


def anatomy_following(vessels: Vessels, reference: Anatomy, settings: Settings) -> Anatomy:
    """For a prediction, which takes its reference's ostia and names."""
    ostia: dict[Side, int] = {}
    for side, ostium in reference.tree.ostia.items():
        node = node_at(vessels, reference.tree.vessels.points_ras_mm[ostium])
        if node is not None and node not in ostia.values():
            ostia[side] = node
    tree = root_tree(vessels, ostia, continuations(vessels), settings.bridge_mm)
    names, grave = np.append(reference.names, -1)[followed_nodes(tree, reference.tree)], odd_shapes(tree)
    return Anatomy(tree, names, grave, grave, reference=reference)
