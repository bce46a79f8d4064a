"""The course of each main artery, and the side branches that leave it. Course picks the main vessel, not size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..tree.rooted import Tree
from .arteries import LAD, LM
from .bearings import Bearings

SHORTEST_BRANCH_MM = 8.0  # anything shorter is part of its parent
# The LAD is the way that gets nearest the apex, by the longest way, and most on the septum's side.
PER_LENGTH_MM, PER_LATERAL_MM = 0.25, 1.0
CLOSE_CALL_MM = 5.0
PARTED_MM = 25.0  # two ways that part for less than this hardly differ
BODY_MM = (8.0, 40.0)  # the stretch of a branch, from its origin, that shows where it runs
USUAL_CRUX_DEG = 162.0
MID_LAD_MM = (10.0, 45.0)  # from the base; nearer the apex an angle says little


@dataclass(frozen=True, eq=False)
class SideBranch:
    nodes: np.ndarray
    """All that lies downstream too; the first is the branch's own first."""
    origin: int
    """Its parent's node."""
    reach_mm: float
    round_deg: float
    """Of its body."""
    apical_mm: float
    lateral_mm: float
    """How far its body lies beyond its origin towards the apex, and beyond its parent towards the obtuse margin."""


@dataclass(frozen=True, eq=False)
class Courses:
    tree: Tree
    names: np.ndarray
    bearings: Bearings
    through: dict[int, int]
    """For an artery, a node that the user has put on it."""

    @cached_property
    def reach_mm(self) -> np.ndarray:
        return self.tree.farthest_mm - self.tree.depth_mm

    def own(self, artery: int) -> np.ndarray:
        """Marks the nodes at which this artery's main vessel may end."""
        own = self.tree.attached & (self.names == artery)
        return own & self.tree.forest.below(self.through[artery]) if artery in self.through else own

    def path(self, end: int) -> np.ndarray:
        """The nodes of the artery that `end` is on, as far as it."""
        path = self.tree.forest.path_to(end)
        return path[self.names[path] == self.names[end]]

    @cached_property
    def _lad_scores(self) -> np.ndarray:
        tree, bearings = self.tree, self.bearings
        mean_lateral_mm = tree.forest.from_root(bearings.lateral_mm * tree.step_mm) / tree.depth_mm.clip(min=1)
        nearest_apex_mm = tree.forest.from_root(bearings.apical_mm, np.maximum)
        scores = nearest_apex_mm + PER_LENGTH_MM * tree.depth_mm - PER_LATERAL_MM * mean_lateral_mm
        own = self.own(LAD)
        return np.where(own & ~tree.marks(tree.forest.parent[own & (tree.forest.parent >= 0)]), scores, -np.inf)

    @cached_property
    def lad(self) -> np.ndarray:
        return self.path(int(self._lad_scores.argmax())) if self.own(LAD).any() else np.empty(0, int)

    def lad_in_doubt(self) -> np.ndarray:
        """Marks what lies beyond a fork at which the LAD could as well take the other way."""
        tree = self.tree
        fork = tree.forest.heads(tree.marks(self.lad))
        close = self._lad_scores > self._lad_scores.max() - CLOSE_CALL_MM
        rivals = close & (tree.depth_mm - tree.depth_mm[fork] > PARTED_MM)
        return tree.forest.from_root(tree.marks(fork[rivals]), np.maximum)

    @cached_property
    def crux_deg(self) -> float:
        """By the left groove. The crux lies across the heart from the LAD."""
        apical_mm = self.bearings.apical_mm[self.lad]
        mid = self.lad[(apical_mm > MID_LAD_MM[0]) & (apical_mm < MID_LAD_MM[1])]
        return USUAL_CRUX_DEG + (float(np.median(self.bearings.round_deg[mid]).clip(-25, 25)) if mid.size else 0)

    def groove(self, artery: int) -> np.ndarray:
        """The LCx or the RCA, for as long as it keeps to its groove."""
        own = self.own(artery)
        return self.path(self.bearings.groove_end(own)) if own.any() else np.empty(0, int)

    def side_branches(self, path: np.ndarray) -> list[SideBranch]:
        """In order along `path`, with what runs on beyond its end. The LAD and the LCx are not the left main's."""
        tree, on_path = self.tree, self.tree.marks(path)
        leaves = ~on_path & on_path[tree.forest.upstream] & (self.reach_mm >= SHORTEST_BRANCH_MM)
        head = tree.forest.heads(leaves)
        firsts = np.flatnonzero(
            leaves & ((self.names == self.names[tree.forest.upstream]) | (self.names[tree.forest.upstream] == LM))
        )
        return [
            self._side_branch(first, head == first, path)
            for first in sorted(firsts.tolist(), key=tree.depth_mm.__getitem__)
        ]

    def _side_branch(self, first: int, marked: np.ndarray, path: np.ndarray) -> SideBranch:
        tree, bearings = self.tree, self.bearings
        nodes, origin = tree.forest.order[marked[tree.forest.order]], int(tree.forest.parent[first])
        along_mm = tree.depth_mm[nodes] - tree.depth_mm[origin]
        body = nodes[(along_mm >= BODY_MM[0]) & (along_mm <= max(BODY_MM[1], along_mm[along_mm >= BODY_MM[0]].min()))]
        points = tree.vessels.points_mm
        beside = path[np.linalg.norm(points[path] - points[body].mean(axis=0), axis=1).argmin()]
        return SideBranch(
            nodes=nodes,
            origin=origin,
            reach_mm=float(self.reach_mm[first]),
            round_deg=float(np.median(bearings.round_deg[body])),
            apical_mm=float(bearings.apical_mm[body].mean() - bearings.apical_mm[origin]),
            lateral_mm=float(bearings.lateral_mm[body].mean() - bearings.lateral_mm[beside]),
        )
