"""Where a prediction's tree is broken."""

import math
from collections import deque
from functools import cached_property

import numpy as np

from ..naming.anatomy import Anatomy
from ..tree.links import Link
from .coverage import Coverage
from .false_joins import shortcuts
from .values import Break

TIP_EROSION_MM = 4.0
"""A vessel that ends less than this much too early is not truncated."""
RESUMES_MM = 2.0
"""The least length of vessel beyond a break that makes it a gap."""
SAME_BREAK_MM = 4.0
LONGEST_OVERRUN_MM = 6.0  # a piece's last face also covers the first nodes beyond it


def find_breaks(coverage: Coverage, prediction: Anatomy) -> tuple[Break, ...]:
    """Each place where a piece stops following the reference, from the ostia downward. Worst first."""
    walk, tree = _Walk(coverage), coverage.reference.tree
    fed = coverage.fed(prediction, bridged=False)
    breaks: list[Break] = []
    stretches = deque([(fed, tree.perfused)])
    while stretches:
        held, among = stretches.popleft()
        lost = coverage.lost(held) & among
        for stop, starts in walk.stops(held, lost).items():
            found = walk.break_at(stop, starts, beyond_another=held is not fed)
            if held is fed or all(
                math.dist(found.position_ras_mm, each.position_ras_mm) > SAME_BREAK_MM for each in breaks
            ):
                breaks.append(found)
        for node in walk.resumptions(lost):
            below = tree.forest.below(node) & tree.perfused
            stretches.append((coverage.held_by({coverage.piece[node]}, below), below))

    # What lies beyond a gap may still be connected, a long way round through another vessel.
    reached = np.flatnonzero(tree.perfused & ~coverage.lost(fed) & (tree.forest.parent >= 0))
    last_inside = tree.forest.heads(walk.inside)
    for shortcut in shortcuts(tree, np.column_stack([reached, tree.forest.parent[reached]]), prediction.tree):
        node, parent = shortcut.edge
        breaks.append(walk.break_at(int(last_inside[parent]), [node], beyond_another=False))
    return _worst_first(breaks)


def suspect_breaks(anatomy: Anatomy) -> tuple[Break, ...]:
    """With no reference: each gap across which a loose piece continues the tree, worst first."""
    tree = anatomy.tree
    if tree.is_noise:
        return ()
    below_mm = tree.fed_mm - tree.step_mm
    gaps_above = tree.forest.at_or_below(tree.marks([link.target for link in tree.breaks]))

    def break_at(link: Link, named: int, cut_off_mm: float, beyond_another: bool) -> Break:
        return Break(
            position_ras_mm=tree.position(link.source, link.target),
            kind="suspected",
            territory=anatomy.artery(named),
            cut_off_mm=round(float(cut_off_mm), 1),
            ends_ras_mm=(tree.position(link.source), tree.position(link.target)),
            beyond_another=beyond_another,
            place=anatomy.branches.place(named, link.source),
        )

    breaks = [break_at(link, link.target, below_mm[link.target], bool(gaps_above[link.source])) for link in tree.breaks]
    for link in tree.rival_links:  # its piece is counted, and named, as the other tree's
        breaks.append(break_at(link, link.source, tree.vessels.piece_length_mm[tree.vessels.piece[link.target]], True))
    return _worst_first(breaks)


class _Walk:
    """Down a reference's tree, seeing which predicted piece holds each node."""

    def __init__(self, coverage: Coverage) -> None:
        self.coverage, self.tree, self.forest = coverage, coverage.reference.tree, coverage.reference.tree.forest
        self.inside = coverage.distance_mm == 0

    @cached_property
    def below_mm(self) -> np.ndarray:
        return self.forest.from_tips(self.tree.step_mm * self.tree.perfused)

    @cached_property
    def found_below_mm(self) -> np.ndarray:
        return self.forest.from_tips(self.tree.step_mm * (self.tree.perfused & (self.coverage.piece >= 0)))

    def stops(self, held: np.ndarray, lost: np.ndarray) -> dict[int, list[int]]:
        """Each node at which the `held` ones end, with the first `lost` nodes beyond it, longest branch first."""
        depth_mm, points, forest = self.tree.depth_mm, self.tree.vessels.points_mm, self.forest
        last_inside = forest.heads(held & self.inside)
        starts = np.flatnonzero(lost & ((forest.parent < 0) | ~lost[forest.upstream]))
        places: dict[int, list[int]] = {}  # one gap may take both branches of a fork
        for start in sorted(starts.tolist(), key=lambda node: -self.below_mm[node]):
            runs_beside = depth_mm[start] - depth_mm[last_inside[start]] > LONGEST_OVERRUN_MM
            stop = start if runs_beside else int(last_inside[start])
            same = (place for place in places if np.linalg.norm(points[place] - points[stop]) <= SAME_BREAK_MM)
            places.setdefault(next(same, stop), []).append(start)
        return places

    def resumptions(self, lost: np.ndarray) -> list[int]:
        """The first `lost` node on each branch that lies inside a piece again."""
        resumed = lost & self.inside & (self.found_below_mm >= RESUMES_MM)
        above = self.forest.at_or_below(resumed)[self.forest.upstream] & (self.forest.parent >= 0)
        return np.flatnonzero(resumed & ~above).tolist()

    def break_at(self, stop: int, starts: list[int], *, beyond_another: bool) -> Break:
        tree, is_gap = self.tree, self.found_below_mm[starts].sum() >= RESUMES_MM
        start = max(starts, key=lambda node: self.found_below_mm[node])
        resumed = max(
            self.resumptions(self.forest.below(start)), key=lambda node: self.found_below_mm[node], default=start
        )
        return Break(
            position_ras_mm=tree.position(stop, starts[0]),
            kind="gap" if is_gap else "truncated",
            territory=self.coverage.reference.artery(starts[0]),
            cut_off_mm=round(float(self.below_mm[starts].sum()), 1),
            ends_ras_mm=(tree.position(stop), tree.position(resumed)) if is_gap else None,
            beyond_another=beyond_another,
            place=self.coverage.reference.branches.place(starts[0], stop),
        )


def _worst_first(breaks: list[Break]) -> tuple[Break, ...]:
    sizeable = [each for each in breaks if each.cut_off_mm >= TIP_EROSION_MM]
    return tuple(sorted(sizeable, key=lambda each: -each.cut_off_mm))
