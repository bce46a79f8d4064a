"""Trying one join on a traced mask."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ..evaluation.ostia_on_ct import with_ostia_on
from ..evaluation.stumps import Stumps
from ..evaluation.traced import TracedMask
from ..settings import Settings
from ..volumes.grid import as_position
from ..volumes.image import Image
from ..volumes.voxels import VoxelSet
from .candidates import Candidate
from .findings import Join
from .guides import ByCt, Crossing, guide_for
from .painting import paint
from .sizing import sized

NOTHING = VoxelSet.of([])
OWN_SHARE = 0.5  # of the lumen's radius: a piece that reaches so near its axis is part of the vessel
MAKES_A_LOOP = "the join would make a loop, or run into another vessel"


@dataclass(frozen=True, eq=False)
class Proposal:
    """A join, and the voxels that it would add on the mask's grid."""

    join: Join
    voxels: VoxelSet = NOTHING


class Joiner:
    def __init__(self, traced: TracedMask, cta: Image | None, settings: Settings) -> None:
        self.mask, self.vessels = traced.mask, traced.vessels
        self.guide, self.stumps = guide_for(self.vessels, cta), Stumps(self.vessels)
        if isinstance(self.guide, ByCt):
            traced = with_ostia_on(self.guide.cta, self.guide.calibration, traced)
        self.anatomy = traced.anatomy(settings)
        self.objection = cache(self.guide.objection)

    def attempt(self, candidate: Candidate, added: VoxelSet = NOTHING) -> Proposal:
        """`added` are the voxels of the joins made since the mask was traced."""
        source, target = candidate.source, candidate.target
        if objection := self.objection(self.vessels.piece[target]):
            return Proposal(self.refusal(candidate, objection))
        points = self.vessels.points_ras_mm
        before, after = self.stumps.at(source, points[target]), self.stumps.at(target, points[source])
        crossing = self.guide.cross(before, after, candidate)
        join = replace(self.refusal(candidate, crossing.reason), ct=crossing.ct, ct_reading=crossing.reading)
        return self.drawn(join, crossing, (source, target), added) if crossing.accepted else Proposal(join)

    def refusal(self, candidate: Candidate, reason: str) -> Join:
        source, target, tree = candidate.source, candidate.target, self.anatomy.tree
        return Join(
            status="refused",
            reason=reason,
            position_ras_mm=tree.position(source, target),
            ends_ras_mm=(tree.position(source), tree.position(target)),
            territory=self.anatomy.artery_or_none(target) or self.anatomy.artery_or_none(source),
            piece_mm=round(float(self.vessels.piece_length_mm[self.vessels.piece[target]]), 1),
        )

    def drawn(self, join: Join, crossing: Crossing, nodes: tuple[int, int], added: VoxelSet = NOTHING) -> Proposal:
        shape, tree, points = self.vessels.shape, self.anatomy.tree, crossing.points_ras_mm
        voxels, own = shape.mask.voxels, self.vessels.piece[list(nodes)]
        reached = self.vessels.node_tree.query_ball_point(self.vessels.from_ras(points), OWN_SHARE * crossing.radii_mm)
        on_the_way = self.vessels.piece[np.concatenate([[], *reached]).astype(int)]
        on_the_way = np.setdiff1d(on_the_way, self.vessels.piece[list(tree.ostia.values())])
        forbidden = voxels[~np.isin(shape.pieces, [*own, *on_the_way])]
        ends = voxels[shape.pieces == own[0]], voxels[shape.pieces == own[1]]
        painted = partial(paint, voxels | added, shape.mask.grid, points, ends=ends, forbidden=forbidden)
        upstream = self.vessels.points_ras_mm[tree.forest.path_to(nodes[0])]
        if (new := sized(painted, replace(shape.mask, voxels=voxels | added), crossing, upstream)) is None:
            return Proposal(replace(join, reason=MAKES_A_LOOP))
        new -= self.mask.voxels  # which may hold an aorta that tracing took off
        guessed = None if crossing.measured else as_position(points[2 * len(points) // 3])
        return Proposal(replace(join, status="joined", added_voxels=len(new), guessed_ras_mm=guessed), new)
