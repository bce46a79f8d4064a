"""The line along which a vessel is shown: from its ostium to its tip, running on across gaps.

It follows the reference if there is one, since that also knows the way where the prediction has nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from ..evaluation.result import Centreline, Result
from ..lumen.lines import arc_mm
from ..settings import ARTERIES, Artery, Position
from .findings import Finding

BESIDE_MM = 0.75
"""How far beyond a vessel's wall or tip a centreline may lie and still be that vessel's."""
SHORTEST_MM = 2.0


@dataclass(frozen=True, eq=False)
class Profile:
    """One mask's values at each point of a course; NaN where it has no vessel, or no flow."""

    diameter_mm: np.ndarray
    ffr: np.ndarray
    read: np.ndarray
    """Marks where FFR counts towards the minimum."""


@dataclass(frozen=True, eq=False)
class Course:
    name: str
    points_ras_mm: np.ndarray
    prediction: Profile
    reference: Profile | None

    @property
    def distance_mm(self) -> np.ndarray:
        return arc_mm(self.points_ras_mm)


class Courses:
    """All the courses of a result that has its centrelines."""

    def __init__(self, result: Result) -> None:
        assert result.centrelines is not None
        trees = result.centrelines
        gaps = [each.position_ras_mm for each in result.breaks if each.kind == "suspected"]
        self._prediction = _Tree(trees.prediction, gaps)
        self._reference = trees.reference and _Tree(trees.reference, [])
        self._basis = self._reference or self._prediction
        self._paths = {artery: path for artery in ARTERIES[1:] if (path := self._basis.main_path(artery))}
        courses = {artery: self._course(artery, self._basis, path) for artery, path in self._paths.items()}
        self.main: dict[Artery, Course] = {artery: course for artery, course in courses.items() if course}
        self._branches: dict[tuple[int, int], Course | None] = {}

    def of(self, finding: Finding) -> Course | None:
        """A gap at a fork belongs to the branch that it cuts off."""
        position = finding.ends_ras_mm[1] if finding.kind == "breaks" and finding.ends_ras_mm else None
        return self.through(position or finding.position_ras_mm, finding.place and finding.place.segment)

    def through(self, position_ras_mm: Position, name: str | None = None) -> Course | None:
        """A main artery's if it passes there, or else that of the branch, which gets `name`. None for a speck."""
        trees = [tree for tree in (self._reference, self._prediction) if tree and len(tree.points)]
        if not trees:
            return None
        tree = next((each for each in trees if each.holds(position_ras_mm)), trees[0])
        node = int(tree.nearest.query(position_ras_mm)[1])
        for artery, course in self.main.items():
            if tree is self._basis and node in self._paths[artery]:
                return course
        path = tree.path_through(node)
        if (key := (id(tree), path[-1])) not in self._branches:
            owner = tree.centreline.artery[node]
            self._branches[key] = self._course(name or (f"{owner} branch" if owner else "Loose piece"), tree, path)
        return self._branches[key]

    def _course(self, name: str, tree: "_Tree", path: list[int]) -> Course | None:
        points, nodes = tree.line(path)
        prediction, reference = (
            each and each.profile(nodes if each is tree else each.nodes_at(points))
            for each in (self._prediction, self._reference)
        )
        assert prediction is not None
        course = Course(name, points, prediction, reference)
        return course if course.distance_mm[-1] >= SHORTEST_MM else None


class _Tree:
    """A centreline whose loose pieces hang on again at the gaps, which are given by their midpoints."""

    def __init__(self, centreline: Centreline, gaps: list[Position]) -> None:
        self.centreline = centreline
        self.points = np.array(centreline.points_ras_mm, float).reshape(-1, 3)
        self.radius_mm = np.array(centreline.radius_mm, float)
        self.parent = np.array(centreline.parent, int)
        self._is_end = (self.parent < 0) | ~np.isin(np.arange(len(self.parent)), self.parent)
        roots = np.flatnonzero(self.parent < 0)[1:]
        for middle in gaps if roots.size else ():
            # The gap's near end mirrors its far one, and comes before it in the lists.
            misses = [
                np.linalg.norm(self.points[:root] + self.points[root] - 2 * np.array(middle), axis=1) for root in roots
            ]
            best = int(np.argmin([each.min() for each in misses]))
            self.parent[roots[best]] = misses[best].argmin()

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
        """Its points and their nodes, which are -1 inside a gap."""
        points, nodes = [self.points[path[0]]], [path[0]]
        for before, node in pairwise(path):
            if self.centreline.parent[node] < 0:
                points.append((self.points[before] + self.points[node]) / 2)
                nodes.append(-1)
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
        return Profile(np.append(2 * self.radius_mm, np.nan)[nodes], ffr, ~np.isnan(ffr))
