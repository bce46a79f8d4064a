"""The line along which a vessel is shown: from its ostium to its tip, running on across gaps.

It follows the reference if there is one, since that also knows the way where the prediction has nothing.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..evaluation.result import Result
from ..geometry.lines import arc_mm
from ..settings import ARTERIES, Artery, Position
from .findings import Finding
from .joined_tree import JoinedTree, Profile

SHORTEST_MM = 2.0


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
        trees, flow = result.centrelines, result.flow
        self._prediction = JoinedTree(trees.prediction, flow.prediction, result.breaks)
        self._reference = JoinedTree(trees.reference, flow.reference) if trees.reference and flow.reference else None
        self._gaps = [each.ends_ras_mm for each in result.breaks if each.ends_ras_mm]
        self._basis = self._reference or self._prediction
        self._paths = {artery: path for artery in ARTERIES[1:] if (path := self._basis.main_path(artery))}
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
        path = tree.path_through(node)
        if (key := (id(tree), path[-1])) not in self._branches:
            owner = tree.centreline.artery[node]
            self._branches[key] = self._course(name or (f"{owner} branch" if owner else "Loose piece"), tree, path)
        return self._branches[key]

    def _beyond_a_gap(self, position_ras_mm: Position) -> Position:
        """From within a gap, the nearest vessel may be a branch that rises just before it."""
        within = (ends for ends in self._gaps if math.dist(position_ras_mm, np.mean(ends, 0)) <= math.dist(*ends) / 2)
        return next((far for _, far in within), position_ras_mm)

    def _course(self, name: str, tree: JoinedTree, path: list[int]) -> Course | None:
        points, nodes = tree.line(path)
        prediction, reference = (
            each.profile(nodes if each is tree else each.nodes_at(points)) if each else None
            for each in (self._prediction, self._reference)
        )
        assert prediction is not None
        course = Course(name, points, prediction, reference)
        return course if course.distance_mm[-1] >= SHORTEST_MM else None
