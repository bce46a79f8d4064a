"""The centreline, rooted at its ostia."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..centreline.graph import SHORTEST_PIECE_MM, Vessels
from ..geometry.lengths import settled, step_lengths
from ..names import Side
from ..settings import Position
from ..topology.forest import Forest, best_of_each
from ..volumes.grid import as_position
from .aorta import in_aorta, scrap_at
from .gaps import Gaps
from .links import Link, link_across

STUB_MM = 6.0  # beyond the parent's wall
LONGEST_TREE_MM = 1_000.0
AS_LIKELY = 1.5  # in log odds


@dataclass(frozen=True, eq=False)
class Tree:
    """All arrays have an entry for each node of `vessels`."""

    gaps: Gaps
    """What `links` were chosen from."""
    forest: Forest
    """Runs through `links` too, so that a loose piece still has a place and a name."""
    ostia: dict[Side, int]
    links: tuple[Link, ...]
    parted_at: int | None
    """If the two trees touch, the node at which they were parted."""

    @property
    def vessels(self) -> Vessels:
        return self.gaps.vessels

    @cached_property
    def breaks(self) -> list[Link]:
        """The links that lie in a vessel's course, bridged or not. One that leads only to specks does not."""
        leads_on = self.forest.from_tips(self.vessels.is_vessel, np.maximum)
        return [link for link in self.links if link.kind != "mouth" and leads_on[link.target]]

    @cached_property
    def rival_links(self) -> list[Link]:
        """The gaps by which the other tree could as well feed a loose piece, as where two arteries end tip to tip."""
        gaps, (source, target) = self.gaps, self.gaps.ends.T
        taken = np.full(len(self.vessels.piece_length_mm), np.inf)
        chosen = self.after_gap[target] & (self.forest.parent[target] == source)
        taken[gaps.pieces[chosen, 1]] = gaps.log_odds[chosen]
        rivals = self.attached[source] & (self.root[source] != self.root[target]) & (self.root[source] != source)
        rivals = np.flatnonzero(rivals & (gaps.log_odds >= taken[gaps.pieces[:, 1]] - AS_LIKELY))
        return [link_across(gaps, each) for each in rivals[best_of_each(gaps.pieces[rivals, 1], gaps.log_odds[rivals])]]

    @cached_property
    def span_mm(self) -> np.ndarray:
        """From each node's parent; 0 between two mouths."""
        is_mouth = self.marks([link.target for link in self.links if link.kind == "mouth"])
        return step_lengths(self.vessels.points_mm, self.forest) * ~is_mouth

    @cached_property
    def in_aorta(self) -> np.ndarray:
        inside = self.marks([])
        for ostium in self.ostia.values():
            inside |= in_aorta(self.vessels, self.forest, self.span_mm, ostium)
        return inside

    @cached_property
    def step_mm(self) -> np.ndarray:
        """The length of artery from each node's parent, which is 0 in the aorta."""
        return self.span_mm * ~self.in_aorta

    def way_out(self, ostium: int) -> int:
        """The last node of its scrap that still leads to most of this tree."""
        own = scrap_at(self.vessels, self.forest, self.span_mm, ostium)
        own &= self.vessels.piece == self.vessels.piece[ostium]
        nodes = np.flatnonzero(own & (self.fed_mm > 0.85 * self.fed_mm[ostium]))
        return int(nodes[self.forest.from_root(self.span_mm)[nodes].argmax()]) if nodes.size else ostium

    @cached_property
    def depth_mm(self) -> np.ndarray:
        return self.forest.from_root(self.step_mm)

    @cached_property
    def farthest_mm(self) -> np.ndarray:
        """The greatest depth at or below each node."""
        return self.forest.from_tips(self.depth_mm, np.maximum)

    @cached_property
    def fed_mm(self) -> np.ndarray:
        """The length of artery at and below each node."""
        return self.forest.from_tips(self.step_mm)

    @cached_property
    def volume_mm3(self) -> np.ndarray:
        return np.pi * self.vessels.radius_mm**2 * self.step_mm

    @cached_property
    def root(self) -> np.ndarray:
        return self.forest.heads(self.marks([]))

    @cached_property
    def attached(self) -> np.ndarray:
        """Belongs to an ostium's tree, if only across a suspected gap."""
        return np.isin(self.root, list(self.ostia.values()))

    @cached_property
    def is_noise(self) -> bool:
        """Far more of the mask belongs to no tree than a tree that was missed could explain."""
        stray_mm = self.step_mm[~self.attached & self.vessels.is_vessel].sum()
        return self.vessels.is_noise or stray_mm > max(self.step_mm[self.attached].sum(), LONGEST_TREE_MM)

    @cached_property
    def after_gap(self) -> np.ndarray:
        """The first node beyond each gap that stays open."""
        return self.marks([link.target for link in self.links if link.kind == "gap"])

    @cached_property
    def perfused(self) -> np.ndarray:
        return self.attached & ~self.forest.at_or_below(self.after_gap)

    @property
    def cut_off(self) -> np.ndarray:
        return self.attached & ~self.perfused

    @cached_property
    def carrying(self) -> np.ndarray:
        """Attached, but for what would be a false outlet: a bridged speck, or a stub at a fork or above an ostium.

        Whether thinning leaves a stub is close to chance, and each outlet moves every FFR of the calibrated model.
        """
        forest = self.forest
        reach_mm = self.farthest_mm - self.depth_mm
        beside = (forest.parent >= 0) & ~forest.favourites(settled(reach_mm))
        stubs = beside & (reach_mm < self.vessels.radius_mm[forest.upstream] + STUB_MM)
        dead_end = stubs | (self.marks([link.target for link in self.links]) & (reach_mm < SHORTEST_PIECE_MM))
        return self.attached & ~forest.at_or_below(dead_end)

    @cached_property
    def flowing(self) -> np.ndarray:
        flowing = self.carrying & self.perfused
        return flowing & (self.forest.from_tips(self.step_mm * flowing)[self.root] > 0)

    @cached_property
    def outlets(self) -> np.ndarray:
        """The flowing nodes that nothing flows on from."""
        return np.setdiff1d(np.flatnonzero(self.flowing), self.forest.parent[self.flowing])

    def position(self, *nodes: int) -> Position:
        """In RAS mm; of several nodes, their mean."""
        return as_position(self.vessels.points_ras_mm[list(nodes)].mean(axis=0))

    def marks(self, nodes: list[int] | np.ndarray) -> np.ndarray:
        marked = np.zeros(len(self.vessels), bool)
        marked[nodes] = True
        return marked

    @cached_property
    def loops(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of the L perfused loops: the two nodes where it was cut, its first node, and its length in mm."""
        ends = self.vessels.cut_edges
        ends = ends[self.perfused[ends[:, 0]] & (self.root[ends[:, 0]] == self.root[ends[:, 1]])]
        top = self.forest.common_ancestors(ends)
        return ends, top, self.depth_mm[ends].sum(axis=1) - 2 * self.depth_mm[top]
