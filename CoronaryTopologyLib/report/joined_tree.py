"""A stored centreline as one tree for each ostium, to be walked across its gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from ..evaluation.result import Centreline
from ..findings.values import Break
from ..flow.values import TreeFlow
from ..settings import Artery, Position

BESIDE_MM = 0.75
"""How far beyond a vessel's wall or tip a centreline may lie and still be that vessel's."""


@dataclass(frozen=True, eq=False)
class Profile:
    """One mask's values at each point of a course; NaN where it has no vessel, or no flow."""

    diameter_mm: np.ndarray
    ffr: np.ndarray
    read: np.ndarray
    """Marks where FFR counts towards the minimum."""


def read_points(centreline: Centreline, flow: TreeFlow) -> np.ndarray:
    """Marks where FFR counts. An older result does not say, but what lies below its minimum cannot have counted."""
    if centreline.read is not None:
        return np.array(centreline.read, bool)
    minima = {artery: each.min_ffr or flow.min_ffr or 0.0 for artery, each in flow.territories.items()}
    floors = [minima.get(artery, 0.0) if artery else 0.0 for artery in centreline.artery]
    return np.array(centreline.ffr, float) >= np.round(floors, 4)


class JoinedTree:
    """A centreline whose loose pieces hang on again at its gaps."""

    def __init__(self, centreline: Centreline, flow: TreeFlow, breaks: Sequence[Break] = ()) -> None:
        self.centreline, self._read = centreline, read_points(centreline, flow)
        self.points = np.array(centreline.points_ras_mm, float).reshape(-1, 3)
        self.radius_mm = np.array(centreline.radius_mm, float)
        self.parent = np.array(centreline.parent, int)
        self._is_end = (self.parent < 0) | ~np.isin(np.arange(len(self.parent)), self.parent)
        self._ways: dict[int, Sequence[Position]] = {}
        for root in np.flatnonzero(self.parent < 0).tolist():
            if root and centreline.artery[root] and centreline.ffr[root] is None and flow.total_flow_ml_s:
                self._hang_on(root, breaks)

    def _hang_on(self, root: int, breaks: Sequence[Break]) -> None:
        """A piece that has a name but no flow continues an earlier point: where its break starts, or the nearest."""
        stop = self.points[root]
        for each in breaks:
            if each.ends_ras_mm and np.linalg.norm(self.points[root] - each.ends_ras_mm[1]) <= BESIDE_MM:
                stop = each.ends_ras_mm[0]
                self._ways[root] = each.ct_reading.path_ras_mm[1:-1] if each.ct_reading else ()
        self.parent[root] = np.linalg.norm(self.points[:root] - stop, axis=1).argmin()

    @cached_property
    def nearest(self) -> KDTree:
        return KDTree(self.points)

    @cached_property
    def _heir(self) -> list[int]:
        """Each node's child that feeds most, or -1."""
        fed, heir = (self.radius_mm**2).tolist(), [-1] * len(self.parent)
        for node, parent in reversed(list(enumerate(self.parent.tolist()))):
            if parent >= 0:
                fed[parent] += fed[node]
                if heir[parent] < 0 or fed[node] > fed[heir[parent]]:
                    heir[parent] = node
        return heir

    def holds(self, position_ras_mm: Position) -> bool:
        distance_mm, node = self.nearest.query(position_ras_mm)
        return bool(distance_mm <= self.radius_mm[node] + BESIDE_MM)

    def main_path(self, artery: Artery) -> list[int]:
        """By its class where there are classes, since course and not size makes the main vessel."""
        if own := [node for node, branch in enumerate(self.centreline.branch or ()) if branch == artery]:
            return self.path_through(own[-1])
        if connected := self.centreline.main_paths.get(artery):
            return self.path_through(connected[-1])
        return self.path_through(self.centreline.artery.index(artery)) if artery in self.centreline.artery else []

    def path_through(self, node: int) -> list[int]:
        path = [node]
        while self.parent[path[-1]] >= 0:
            path.append(int(self.parent[path[-1]]))
        path.reverse()
        while self._heir[path[-1]] >= 0:
            path.append(self._heir[path[-1]])
        return path

    def line(self, path: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Its points and their nodes, which are -1 inside a gap. There it follows the CT's lumen, if that was read."""
        points, nodes = [self.points[path[0]]], [path[0]]
        for before, node in pairwise(path):
            if self.centreline.parent[node] < 0:
                way = self._ways.get(node) or [(self.points[before] + self.points[node]) / 2]
                points += list(way)
                nodes += [-1] * len(way)
            points.append(self.points[node])
            nodes.append(node)
        return np.array(points), np.array(nodes)

    def nodes_at(self, points_ras_mm: np.ndarray) -> np.ndarray:
        """The node whose vessel holds each point, or -1."""
        if not len(self.points):
            return np.full(len(points_ras_mm), -1)
        distance_mm, nodes = self.nearest.query(points_ras_mm)
        return np.where(distance_mm <= (self.radius_mm * ~self._is_end)[nodes] + BESIDE_MM, nodes, -1)

    def profile(self, nodes: np.ndarray) -> Profile:
        ffr = np.array([*self.centreline.ffr, None], float)[nodes]
        return Profile(np.append(2 * self.radius_mm, np.nan)[nodes], ffr, np.append(self._read, False)[nodes])
