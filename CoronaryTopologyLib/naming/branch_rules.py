"""Which of ImageCAS-X's classes each side branch has, by where it rises and where it runs."""

from collections.abc import Iterable

import numpy as np

from ..names import BRANCHES, Branch
from .arteries import LAD, LCX, LM, RCA
from .main_vessels import Courses, SideBranch

RAMUS_MM, RAMUS_IN_DOUBT_MM = 5.0, 2.0  # thinning parts a trifurcation into two forks, up to this far apart
SHORTEST_RAMUS_MM = 15.0
DESCENDS_MM = 3.0
# Degrees round the heart from the crux.
PDA_WITHIN_DEG, INFERIOR_WALL_DEG = 38.0, 48.0
FOR_THE_RCA_DEG = 8.0  # nine hearts in ten are right-dominant
PER_PDA_LENGTH_MM, LONG_PDA_MM = 0.4, 40.0
CLOSE_CALL_DEG = 8.0


class Labelling:
    """The rules, applied in turn. `classes` has an id for each node, and 0 off the trees."""

    def __init__(self, courses: Courses, taken: Iterable[tuple[Branch, int]] = ()) -> None:
        """`taken` are names that the user has given to nodes, which the other branches are numbered around."""
        self.courses, self.tree, self.taken = courses, courses.tree, list(taken)
        of_artery = np.array([BRANCHES.index(name) + 1 for name in ("LM", "LAD", "LCx", "RCA")] + [0], np.uint8)
        self.classes = of_artery[np.where(self.tree.attached, courses.names, -1)]
        self.unsure = courses.lad_in_doubt()
        self.grooves = {artery: courses.groove(artery) for artery in (LCX, RCA)}
        self.sides = {
            artery: courses.side_branches(path) for artery, path in (self.grooves | {LAD: courses.lad}).items()
        }
        self._name_ramus()
        self._name_diagonals()
        self._name_groove_branches()
        for name, node in self.taken:
            self._rename(name, node)

    def reaching_crux(self) -> int | None:
        """The artery whose groove vessel ends nearest to the crux, if either gets as far as the inferior wall."""
        degrees = self.courses.bearings.round_deg
        past_deg = {
            each: self._past_crux_deg(each, degrees[path[-1]]) for each, path in self.grooves.items() if path.size
        }
        return max(
            (each for each in past_deg if past_deg[each] > -INFERIOR_WALL_DEG), key=past_deg.__getitem__, default=None
        )

    def _give(self, name: Branch, nodes: np.ndarray, unsure: bool = False) -> None:
        self.classes[nodes] = BRANCHES.index(name) + 1
        self.unsure[nodes] |= unsure

    def _number(self, branches: list[SideBranch], names: tuple[Branch, Branch]) -> None:
        free = [name for name in names if name not in dict(self.taken)]
        unsure = False
        for branch in branches:
            if not any(node in branch.nodes for _, node in self.taken):
                unsure |= bool(self.unsure[branch.nodes[0]])  # a doubt about one moves the numbers of the rest
                self._give(free.pop(0) if free else "other", branch.nodes, unsure)

    def _name_ramus(self) -> None:
        courses, depth_mm = self.courses, self.tree.depth_mm
        mains = [path for path in (courses.lad, self.grooves[LCX]) if path.size]
        if len(mains) < 2:
            return
        fork_mm = max(depth_mm[path[0]] for path in mains)
        off_left_main = courses.side_branches(np.concatenate([np.flatnonzero(courses.names == LM), *mains]))
        for branch in off_left_main:
            beyond_mm = depth_mm[branch.origin] - fork_mm
            between = branch.reach_mm >= SHORTEST_RAMUS_MM and branch.apical_mm > DESCENDS_MM
            between &= branch.lateral_mm > 0 or courses.names[branch.origin] != LAD
            self.unsure[branch.nodes] |= between and abs(beyond_mm - RAMUS_MM) < RAMUS_IN_DOUBT_MM
            if (between and beyond_mm <= RAMUS_MM) or courses.names[branch.origin] == LM:
                self._give("ramus" if between else "other", branch.nodes)
                for artery in (LAD, LCX):
                    self.sides[artery] = [each for each in self.sides[artery] if each.nodes[0] != branch.nodes[0]]

    def _name_diagonals(self) -> None:
        for branch in self.sides[LAD]:
            self._give("other", branch.nodes)
        self._number([branch for branch in self.sides[LAD] if branch.lateral_mm > 0], ("D1", "D2"))

    def _past_crux_deg(self, artery: int, degrees: float) -> float:
        return degrees - (self.courses.crux_deg if artery == LCX else 360 - self.courses.crux_deg)

    def _find_pda(self) -> tuple[int, SideBranch] | None:
        """The branch of either tree that descends nearest to the crux."""
        costs = {
            (artery, branch): off_deg
            - FOR_THE_RCA_DEG * (artery == RCA)
            - PER_PDA_LENGTH_MM * min(branch.reach_mm, LONG_PDA_MM)
            for artery in (LCX, RCA)
            for branch in self.sides[artery]
            if branch.apical_mm > DESCENDS_MM
            and (off_deg := abs(self._past_crux_deg(artery, branch.round_deg))) <= PDA_WITHIN_DEG
        }
        for artery, name in ((LCX, "L-PDA"), (RCA, "R-PDA")):
            for branch in self.sides[artery]:
                if any(each == name and node in branch.nodes for each, node in self.taken):
                    return artery, branch
        ranked = sorted(costs, key=costs.__getitem__)
        close = [each for each in ranked if costs[each] < costs[ranked[0]] + CLOSE_CALL_DEG]
        for _, branch in close * (len(close) > 1):
            self.unsure[branch.nodes] = True
        return ranked[0] if ranked else None

    def _name_groove_branches(self) -> None:
        depth_mm, pda = self.tree.depth_mm, self._find_pda()
        marginals = []
        for artery, (descending, posterolateral) in _INFERIOR.items():
            path, branches = self.grooves[artery], self.sides[artery]
            last = max(
                (each for each in branches if each.origin == path[-1]), key=lambda each: each.round_deg, default=None
            )
            for branch in branches:
                past_deg = self._past_crux_deg(artery, branch.round_deg)
                if branch.apical_mm > DESCENDS_MM and past_deg > (-INFERIOR_WALL_DEG if artery == LCX else 0):
                    self._give(
                        posterolateral, branch.nodes, artery == LCX and past_deg < CLOSE_CALL_DEG - INFERIOR_WALL_DEG
                    )
                elif branch is not last:
                    self._give("other", branch.nodes)
                    marginals += [branch] * (artery == LCX and branch.apical_mm > DESCENDS_MM)
            if pda and pda[0] == artery:
                beyond = self.tree.forest.below(pda[1].origin) & (depth_mm > depth_mm[pda[1].origin])
                if self.tree.step_mm[beyond].sum() - self.tree.step_mm[pda[1].nodes].sum() >= SHORTEST_RAMUS_MM / 2:
                    self._give(posterolateral, np.flatnonzero(beyond))
                self._give(descending, pda[1].nodes)
        self._number(marginals, ("OM1", "OM2"))

    def _rename(self, name: Branch, node: int) -> None:
        """A whole side branch; or on a main vessel, all from the last fork on. A main vessel was routed already."""
        forest = self.tree.forest
        if name == "LM":
            nodes = forest.path_to(node)
        elif name in ("LAD", "LCx", "RCA"):
            nodes = self.courses.path(node)
        else:
            whole = [each.nodes for branches in self.sides.values() for each in branches if node in each.nodes]
            same = np.flatnonzero(forest.below(forest.heads(forest.child_count[forest.upstream] > 1)[node]))
            nodes = whole[0] if whole else same
        self._give(name, nodes)
        self.unsure[nodes] = False


_INFERIOR: dict[int, tuple[Branch, Branch]] = {LCX: ("L-PDA", "L-PLA"), RCA: ("R-PDA", "R-PLA")}
