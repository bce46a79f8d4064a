"""Growing each tree from its ostium, likeliest join first, for as long as any is accepted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..evaluation.traced import TracedMask
from ..progress import Progress
from ..settings import Settings
from ..tree.taper import SURELY_ARTERY_MM
from ..volumes.image import Image
from .candidates import Candidate, find_candidates
from .findings import GuideName, Join
from .joining import NOTHING, Joiner

MOST_PASSES = 8
TRIES_PER_PIECE = 3
SAME_PLACE_MM = 3.0


@dataclass(frozen=True, eq=False)
class Grown:
    traced: TracedMask
    joins: list[Join]
    strays: np.ndarray
    """The pieces of `traced` that belong to no artery."""
    guide: GuideName
    doubts: list[str]


def grow(traced: TracedMask, cta: Image | None, settings: Settings, progress: Progress) -> Grown:
    """A branch may rise from what has just been drawn, so the mask is traced again until nothing more is joined."""
    made: list[Join] = []
    for number in range(MOST_PASSES):
        joiner = Joiner(traced, cta, settings)
        sweep = _Sweep(joiner)
        while candidate := sweep.next_candidate():
            progress(1 - 0.5**number * (1 - 0.5 * sweep.reached.mean()), "Mending")
            sweep.attempt(candidate)
        if not sweep.made or number == MOST_PASSES - 1:
            break
        made += sweep.made
        traced = TracedMask(replace(traced.mask, voxels=traced.mask.voxels | sweep.added))
    return Grown(
        traced, made + sweep.refusals(), np.flatnonzero(~sweep.reached), joiner.guide.name, joiner.guide.doubts
    )


class _Sweep:
    """One pass. Each piece is joined once and to one tree, so no loop forms and left never meets right."""

    def __init__(self, joiner: Joiner) -> None:
        self.joiner, self.piece, tree = joiner, joiner.vessels.piece, joiner.anatomy.tree
        mouths = [*tree.ostia.values(), *(link.target for link in tree.links if link.kind == "mouth")]
        self.reached = np.isin(np.arange(len(joiner.vessels.piece_length_mm)), self.piece[mouths])
        reported = {(link.source, link.target) for link in tree.breaks}
        self.waiting = [
            each
            for each in find_candidates(tree.gaps, tree.breaks)
            if not tree.is_noise and (each.source not in mouths or (each.source, each.target) in reported)
        ]
        self.leading_on = [
            each
            for each in self.waiting
            if (each.source, each.target) in reported and tree.fed_mm[each.target] >= SURELY_ARTERY_MM
        ]
        self.added, self.made, self.used_tips = NOTHING, list[Join](), set[int]()
        self.refused: dict[int, tuple[Candidate, Join]] = {}
        self.failed, self.occluded = list[Candidate](), list[Candidate]()

    def next_candidate(self) -> Candidate | None:
        while True:
            for each in self.waiting:
                fed, loose = self.piece[each.source], self.piece[each.target]
                if self.reached[fed] and not self.reached[loose] and self._is_new(each):
                    return replace(each, doubtful=each.doubtful or self._is_second_best(each))
            if not (beyond := self._beyond_open_gaps()):
                return None
            self._reach(self._first_on_the_way(max(beyond, key=lambda each: each.log_odds)))

    def _first_on_the_way(self, candidate: Candidate) -> Candidate:
        """A refused piece that would feed this one more surely lies before it, and the gap between them may be open."""
        for each in self.waiting:
            before = self.piece[each.source]
            feeds_it = self.piece[each.target] == self.piece[candidate.target] and each.log_odds > candidate.log_odds
            if feeds_it and before in self.refused and not self.reached[before] and self.refused[before][1].ct:
                return self.refused[before][0]
        return candidate

    def _beyond_open_gaps(self) -> list[Candidate]:
        """What lies squarely beyond an occlusion is still the artery, and so is much vessel beyond a suspected gap.

        Its own gaps are mended, and it is never dropped.
        """
        loose = {piece: refusal for piece, refusal in self.refused.items() if not self.reached[piece]}
        return [candidate for candidate, join in loose.values() if join.ct and not candidate.doubtful] or [
            each
            for each in self.leading_on
            if self.reached[self.piece[each.source]]
            and self.piece[each.target] in loose
            and not self.joiner.objection(self.piece[each.target])
        ]

    def attempt(self, candidate: Candidate) -> None:
        loose, proposal = self.piece[candidate.target], self.joiner.attempt(candidate, self.added)
        if proposal.join.status == "joined":
            self.added |= proposal.voxels
            self.made.append(proposal.join)
            self.refused.pop(loose, None)
            self._reach(candidate)
            return
        self.failed.append(candidate)
        if proposal.join.ct == "no lumen" and not candidate.doubtful:
            self.occluded.append(candidate)
        if loose not in self.refused or candidate.log_odds > self.refused[loose][0].log_odds:
            self.refused[loose] = candidate, proposal.join

    def refusals(self) -> list[Join]:
        """One for each piece that stays loose, specks aside; the longest first."""
        vessels, tree = self.joiner.vessels, self.joiner.anatomy.tree
        joins = [join for _, join in self.refused.values()]
        unreached = vessels.is_vessel & ~self.reached[self.piece] & (not tree.is_noise)
        for loose in np.setdiff1d(self.piece[unreached], list(self.refused)):
            nodes = np.flatnonzero(self.piece == loose)
            reason = self.joiner.objection(loose) or "no artery leads to the piece"
            place, length_mm = tree.position(nodes[len(nodes) // 2]), round(float(vessels.piece_length_mm[loose]), 1)
            joins.append(Join(status="refused", reason=reason, position_ras_mm=place, piece_mm=length_mm))
        return sorted(joins, key=lambda join: -join.piece_mm)

    def _is_new(self, candidate: Candidate) -> bool:
        """Reading one gap again and again would in the end find a lumen by chance."""
        tried = [each for each in self.failed if self.piece[each.target] == self.piece[candidate.target]]
        again = any(
            self._near(each.source, candidate.source) and self._near(each.target, candidate.target) for each in tried
        )
        return not again and len(tried) < TRIES_PER_PIECE and candidate.source not in self.used_tips

    def _is_second_best(self, candidate: Candidate) -> bool:
        return any(
            (each.log_odds > candidate.log_odds and self._near(each.source, candidate.source))
            or self.piece[each.target] == self.piece[candidate.target]
            for each in self.occluded
        )

    def _near(self, first: int, second: int) -> bool:
        points = self.joiner.vessels.points_mm
        return self.piece[first] == self.piece[second] and math.dist(points[first], points[second]) <= SAME_PLACE_MM

    def _reach(self, candidate: Candidate) -> None:
        self.reached[self.piece[candidate.target]] = True
        self.used_tips |= {end for end in (candidate.source, candidate.target) if self.joiner.vessels.degree[end] == 1}
