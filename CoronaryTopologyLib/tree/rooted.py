"""The centreline, rooted at its ostia."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..centreline.graph import Vessels
from ..findings.values import Loop, Ostia
from ..geometry.lengths import settled, step_lengths
from ..settings import Position
from ..topology.forest import Forest
from ..volumes.grid import as_position
from .feeding import attach, rival
from .links import Link, bridges, edges_with
from .ostia import Side
from .waists import without_waists

STUB_MM = 6.0  # beyond the parent's wall
SPECK_MM = 3.0
LARGE_LOOP_MM = 20.0


@dataclass(frozen=True, eq=False)
class Tree:
    """All arrays have an entry for each node of `vessels`."""

    vessels: Vessels
    forest: Forest
    """Runs through `links` too, so that a loose piece still has a place and a name."""
    ostia: dict[Side, int]
    links: tuple[Link, ...]
    parted_at: int | None
    """If the two trees touch, the node at which they were parted."""
    candidates: list[Link]
    """What `links` were chosen from."""

    @cached_property
    def rival(self) -> Link | None:
        return rival(self.vessels, self.candidates, list(self.links), np.where(self.attached, self.root, -1))

    @cached_property
    def step_mm(self) -> np.ndarray:
        return step_lengths(self.vessels.points_mm, self.forest)

    @cached_property
    def depth_mm(self) -> np.ndarray:
        return self.forest.from_root(self.step_mm)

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
    def after_gap(self) -> np.ndarray:
        """The first node beyond each gap that stays open."""
        return self.marks([link.target for link in self.links if not link.bridged])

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
        reach_mm = forest.from_tips(self.depth_mm, np.maximum) - self.depth_mm
        beside = (forest.parent >= 0) & ~forest.favourites(settled(reach_mm))
        stubs = beside & (reach_mm < self.vessels.radius_mm[forest.upstream] + STUB_MM)
        dead_end = stubs | (self.marks([link.target for link in self.links]) & (reach_mm < SPECK_MM))
        return self.attached & ~forest.at_or_below(dead_end)

    @cached_property
    def flowing(self) -> np.ndarray:
        flowing = self.carrying & self.perfused
        return flowing & (self.forest.from_tips(self.step_mm * flowing)[self.root] > 0)

    @cached_property
    def outlets(self) -> np.ndarray:
        """The flowing nodes that nothing flows on from."""
        return np.setdiff1d(np.flatnonzero(self.flowing), self.forest.parent[self.flowing])

    @property
    def ostia_ras_mm(self) -> Ostia:
        return Ostia(**{side: self.position(node) for side, node in self.ostia.items()})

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

    def large_loops(self) -> tuple[Loop, ...]:
        ends, _, length_mm = self.loops
        large = length_mm >= LARGE_LOOP_MM
        places = map(as_position, self.vessels.points_ras_mm[ends[large]].mean(axis=1))
        lengths = dict(zip(places, length_mm[large].round(1).tolist(), strict=True))
        return tuple(Loop(position_ras_mm=place, length_mm=length) for place, length in lengths.items())


def root_tree(vessels: Vessels, ostia: dict[Side, int], gaps: list[Link], bridge_mm: float) -> Tree:
    fed = np.zeros(len(vessels.shape.piece_sizes), bool)
    fed[vessels.piece[list(ostia.values())]] = True
    links = bridges(vessels, fed, bridge_mm)
    links += attach(vessels, gaps, list(ostia.values()), links)
    edges, parted_at = edges_with(vessels, links), None
    if len(ostia) == 2 and vessels.piece[ostia["left"]] == vessels.piece[ostia["right"]]:
        path = Forest.grown(vessels.edges, len(vessels), [ostia["left"]]).path_to(ostia["right"])
        margin = len(path) // 10  # an ostium may itself be narrow
        thinnest = margin + int(settled(vessels.radius_mm[path[margin : len(path) - 1 - margin]]).argmin())
        parted_at = int(path[thinnest])
        edges = edges[~np.isin(edges, path[thinnest : thinnest + 2]).all(axis=1)]
    forest = Forest.grown(edges, len(vessels), list(ostia.values()))
    return Tree(without_waists(vessels, forest, ostia.get("left")), forest, ostia, tuple(links), parted_at, gaps)
