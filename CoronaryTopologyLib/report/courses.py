"""The line along which a vessel is shown: from its ostium to its tip, running on across gaps.

It follows the reference if there is one, since that also knows the way where the prediction has nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from ..evaluation.result import Centreline, Result
from ..evaluation.walks import Walks
from ..findings.values import Break
from ..geometry.lines import arc_mm
from ..settings import Artery, Position
from .findings import Finding

SHORTEST_MM = 2.0
BESIDE_MM = 0.75
"""How far beyond a vessel's wall or tip a centreline may lie and still be that vessel's."""


@dataclass(frozen=True, eq=False)
class Profile:
    """One mask's values at each point of a course; NaN where it has no vessel, or no flow."""

    diameter_mm: np.ndarray
    ffr: np.ndarray
    read: np.ndarray
    """Marks where FFR counts towards the minimum."""

    @property
    def read_ffr(self) -> np.ndarray:
        """It never falls below the stated minimum."""
        return np.where(self.read, self.ffr, np.nan)


@dataclass(frozen=True, eq=False)
class Lumen(Profile):
    """What the CT shows; NaN where it was not read, or cannot show the lumen."""

    centres_ras_mm: np.ndarray
    error_mm: np.ndarray
    """Of the diameter."""


@dataclass(frozen=True, eq=False)
class Course:
    name: str
    points_ras_mm: np.ndarray
    prediction: Profile
    reference: Profile | None
    ct: Lumen | None = None

    @property
    def distance_mm(self) -> np.ndarray:
        return arc_mm(self.points_ras_mm)


class _Side:
    """One mask's centreline, to be looked up by place."""

    def __init__(self, centreline: Centreline, breaks: Sequence[Break] = ()) -> None:
        self.centreline, self.walks = centreline, Walks(centreline)
        self.points = np.array(centreline.points_ras_mm, float).reshape(-1, 3)
        self._radius_mm = np.array(centreline.radius_mm, float)
        self._on_ct = [(b.ends_ras_mm[1], b.ct_reading.path_ras_mm) for b in breaks if b.ends_ras_mm and b.ct_reading]

    @cached_property
    def nearest(self) -> KDTree:
        return KDTree(self.points)

    def holds(self, position_ras_mm: Position) -> bool:
        distance_mm, node = self.nearest.query(position_ras_mm)
        return bool(distance_mm <= self._radius_mm[node] + BESIDE_MM)

    def line(self, path: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Its points and their nodes, which are -1 inside a gap. There it follows the CT's lumen, if that was read."""
        points, nodes = [self.points[path[0]]], [path[0]]
        for before, node in pairwise(path):
            if self.centreline.parent[node] < 0:
                ways = (way[1:-1] for far, way in self._on_ct if math.dist(far, self.points[node]) <= BESIDE_MM)
                way = next(ways, None) or [(self.points[before] + self.points[node]) / 2]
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
        parent = np.array(self.centreline.parent)
        is_inner = (parent[nodes] >= 0) & np.isin(nodes, parent)
        return np.where(distance_mm <= self._radius_mm[nodes] * is_inner + BESIDE_MM, nodes, -1)

    def profile(self, nodes: np.ndarray) -> Profile:
        return Profile(
            np.append(2 * self._radius_mm, np.nan)[nodes],
            np.array([*self.centreline.ffr, None], float)[nodes],
            np.array([*self.centreline.read, False])[nodes],
        )

    def lumen(self, nodes: np.ndarray) -> Lumen | None:
        if (ct := self.centreline.ct) is None:
            return None
        radius_mm, error_mm, ffr = (
            np.array([*each, None], float)[nodes] for each in (ct.radius_mm, ct.error_mm, ct.ffr)
        )
        centres = np.array([each or (None,) * 3 for each in (*ct.points_ras_mm, None)], float)[nodes]
        return Lumen(2 * radius_mm, ffr, self.profile(nodes).read, centres, 2 * error_mm)


class Courses:
    """All the courses of a result that has its centrelines."""

    def __init__(self, result: Result) -> None:
        assert result.centrelines is not None
        trees = result.centrelines
        self._prediction = _Side(trees.prediction, result.breaks)
        self._reference = _Side(trees.reference) if trees.reference else None
        self._gaps = [each.ends_ras_mm for each in result.breaks if each.ends_ras_mm]
        self._basis = self._reference or self._prediction
        self._paths = self._basis.centreline.main_vessels
        courses = {artery: self._course(artery, self._basis, path) for artery, path in self._paths.items()}
        self.main: dict[Artery, Course] = {artery: course for artery, course in courses.items() if course}
        self._branches: dict[tuple[int, int], Course | None] = {}

    def of(self, finding: Finding) -> Course | None:
        """A gap at a fork belongs to the branch that it cuts off."""
        position = finding.ends_ras_mm[1] if finding.kind == "breaks" and finding.ends_ras_mm else None
        return self.through(position or finding.position_ras_mm, finding.place.segment if finding.place else None)

    def through(self, position_ras_mm: Position, name: str | None = None) -> Course | None:
        """A main artery's if it passes there, or else that of the branch, which gets `name`. None for a speck."""
        trees = [tree for tree in (self._reference, self._prediction) if tree and len(tree.points)]
        if not trees:
            return None
        if not any(each.holds(position_ras_mm) for each in trees):
            position_ras_mm = self._beyond_a_gap(position_ras_mm)
        tree = next((each for each in trees if each.holds(position_ras_mm)), trees[0])
        node = int(tree.nearest.query(position_ras_mm)[1])
        for artery, course in self.main.items():
            if tree is self._basis and node in self._paths[artery]:
                return course
        path = tree.walks.through(node)
        if (key := (id(tree), path[-1])) not in self._branches:
            owner = tree.centreline.artery[node]
            self._branches[key] = self._course(name or (f"{owner} branch" if owner else "Loose piece"), tree, path)
        return self._branches[key]

    def _beyond_a_gap(self, position_ras_mm: Position) -> Position:
        """From within a gap, the nearest vessel may be a branch that rises just before it."""
        within = (ends for ends in self._gaps if math.dist(position_ras_mm, np.mean(ends, 0)) <= math.dist(*ends) / 2)
        return next((far for _, far in within), position_ras_mm)

    def _course(self, name: str, tree: _Side, path: list[int]) -> Course | None:
        points, nodes = tree.line(path)
        own, theirs = self._prediction, self._reference
        own_nodes = nodes if own is tree else own.nodes_at(points)
        reference = theirs.profile(nodes if theirs is tree else theirs.nodes_at(points)) if theirs else None
        course = Course(name, points, own.profile(own_nodes), reference, own.lumen(own_nodes))
        return course if course.distance_mm[-1] >= SHORTEST_MM else None
