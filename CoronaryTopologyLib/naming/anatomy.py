"""One mask's anatomy, whole: its rooted tree, its names and its taper."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..names import BRANCHES_OF, SIDES, Branch, Side
from ..settings import ARTERIES, Artery, Position, Settings
from ..tree.rooted import Tree
from ..tree.search import Search, grow_tree
from ..tree.taper import Taper, fit_taper
from .arteries import LAD, LCX, followed_nodes, name_by_rule, node_named, renamed
from .branches import Branches, branches_following, name_branches


@dataclass(frozen=True, eq=False)
class Anatomy:
    tree: Tree
    names: np.ndarray
    """For each node, an index into ARTERIES, or -1 on a piece that belongs to no tree."""
    search: Search
    """The one that gave its ostia: its own, or its reference's."""
    branch_names: tuple[tuple[Branch, Position], ...] = ()
    """The user's own."""
    reference: "Anatomy | None" = None
    """The one that it takes its ostia and names from."""
    lumen_mm: np.ndarray | None = None
    """Other radii than the mask's, along the same course: those that the CT shows."""

    @property
    def radius_mm(self) -> np.ndarray:
        return self.tree.vessels.radius_mm if self.lumen_mm is None else self.lumen_mm

    @cached_property
    def branches(self) -> Branches:
        if self.reference:
            return branches_following(self.tree, self.reference.branches)
        one_left_artery = (self.names == LAD).any() != (self.names == LCX).any()
        in_doubt = self.search.is_unsure | (one_left_artery & np.isin(self.names, (LAD, LCX)))
        return name_branches(self.tree, self.names, self.branch_names, in_doubt)

    @cached_property
    def taper(self) -> Taper:
        return fit_taper(self.tree, self.radius_mm)

    def with_lumen(self, lumen_mm: np.ndarray) -> "Anatomy":
        other = replace(self, lumen_mm=lumen_mm)
        vars(other)["branches"] = self.branches  # they follow from the course alone
        return other

    def stretches(self, marked: np.ndarray, shortest_mm: float) -> Iterator[np.ndarray]:
        """The nodes of each marked stretch of a vessel that is so long."""
        for path in self.taper.paths:
            for first, after in np.flatnonzero(np.diff(marked[path], prepend=False, append=False)).reshape(-1, 2):
                if self.tree.step_mm[path[first:after]].sum() >= shortest_mm:
                    yield path[first:after]

    def artery(self, node: int) -> Artery:
        """Of a node that has a name."""
        return ARTERIES[self.names[node]]

    def artery_or_none(self, node: int) -> Artery | None:
        return self.artery(node) if self.names[node] >= 0 else None


def anatomy_alone(search: Search, settings: Settings) -> Anatomy:
    """For a reference, or a prediction that has none."""
    if not len(search.vessels):
        return Anatomy(search.tree(settings.bridge_mm), np.empty(0, int), search)
    given = zip(SIDES, (settings.left_ostium_ras_mm, settings.right_ostium_ras_mm), strict=True)
    search = search.from_places({side: position for side, position in given if position is not None})
    tree = search.tree(settings.bridge_mm)
    names = renamed(tree, name_by_rule(tree), settings.artery_names)
    for branch, position in settings.branch_names:
        named = names[node_named(tree, branch, position)]
        moved = [each for each in ARTERIES if branch in BRANCHES_OF[each] and ARTERIES.index(each) != named]
        names = renamed(tree, names, [(artery, position) for artery in moved])
    return Anatomy(tree, names, search, settings.branch_names)


def anatomy_following(search: Search, reference: Anatomy, settings: Settings) -> Anatomy:
    """For a prediction, which takes its reference's ostia and names."""
    ostia: dict[Side, int] = {}
    for side, ostium in reference.tree.ostia.items():
        node = search.vessels.node_at(reference.tree.vessels.points_ras_mm[ostium])
        if node is not None and node not in ostia.values():
            ostia[side] = node
    tree = grow_tree(search.gaps, ostia, settings.bridge_mm)
    names = np.append(reference.names, -1)[followed_nodes(tree, reference.tree)]
    return Anatomy(tree, names, reference.search, reference=reference)
