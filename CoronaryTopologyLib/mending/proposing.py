"""Single joins for a user to look at before they are made."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..evaluation.traced import TracedMask
from ..input_names import located
from ..lumen.course import Stump
from ..settings import Position, Settings
from ..volumes.grid import as_position
from ..volumes.image import Image
from .candidates import Candidate, find_candidates
from .joining import Joiner, Proposal

SAME_END_MM = 6.0
SNAP_MM = 1.5  # beyond a vessel's wall
LENGTHS_MM = (1.0, 60.0)


def propose_join(
    mask: TracedMask,
    ends_ras_mm: tuple[Position, Position],
    cta: Image | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
) -> Proposal:
    """What `repair` would do at the gap with these ends, as a break gives them. A refused join has no voxels."""
    joiner = Joiner(mask, cta, settings)
    vessels, ends = joiner.vessels, np.array(ends_ras_mm)
    source, target = _nearest_nodes(joiner, ends)
    if refusal := _forbidden(joiner, source, target):
        return refusal
    near = [
        each
        for each in find_candidates(joiner.anatomy.tree.gaps, joiner.anatomy.tree.breaks)
        if (vessels.piece[[each.source, each.target]] == vessels.piece[[source, target]]).all()
        and np.linalg.norm(vessels.points_ras_mm[each.target] - ends[1]) <= SAME_END_MM
    ]
    return joiner.attempt(near[0] if near else Candidate(source, target))


def propose_path(
    mask: TracedMask,
    points_ras_mm: tuple[Position, Position],
    cta: Image | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
) -> Proposal:
    """The vessel between two points that a user chose, at least one of them on the mask.

    It is drawn whatever the CT suggests, and the join says what that is. Only a loop is refused.
    """
    joiner, points = Joiner(mask, cta, settings), np.array(points_ras_mm, float)
    vessels, length_mm = joiner.vessels, np.linalg.norm(points[1] - points[0])
    if not LENGTHS_MM[0] <= length_mm <= LENGTHS_MM[1]:
        raise InputError(
            f"The points are {length_mm:.0f} mm apart. Place them {LENGTHS_MM[0]:g} to {LENGTHS_MM[1]:g} mm apart."
        )
    nodes = np.array(_nearest_nodes(joiner, points))
    off_mm = np.linalg.norm(vessels.points_ras_mm[nodes] - points, axis=1) - vessels.radius_mm[nodes]
    on_mask = (off_mm <= SNAP_MM) & ((nodes[0] != nodes[1]) | (off_mm == off_mm.min()))
    if not on_mask.any():
        raise InputError(
            f"Neither point lies on {located(mask.mask.name)}. Place one on the vessel that should be continued."
        )
    order = np.argsort(-(2 * on_mask + joiner.anatomy.tree.perfused[nodes]), kind="stable")
    points, (source, target) = points[order], nodes[order].tolist()
    before = joiner.stumps.at(source, points[1])
    if on_mask.all():
        if refusal := _forbidden(joiner, source, target):
            return refusal
        after = joiner.stumps.at(target, points[0])
    else:
        target, after = source, Stump(points[1:], before.radius_mm)
    crossing = joiner.guide.cross(before, after, None)
    ends = before.points_ras_mm[0], after.points_ras_mm[0]
    join = replace(
        joiner.refusal(Candidate(source, target), crossing.reason if crossing.ct else "a user chose its ends"),
        position_ras_mm=as_position(np.mean(ends, axis=0)),
        ends_ras_mm=(as_position(ends[0]), as_position(ends[1])),
        ct=crossing.ct,
        ct_reading=crossing.reading,
    )
    return joiner.drawn(join, crossing, (source, target))


def _nearest_nodes(joiner: Joiner, points: np.ndarray) -> list[int]:
    vessels = joiner.vessels
    if not len(vessels):
        raise InputError(f"{located(vessels.shape.mask.name)} is empty, so there is nothing to join.")
    return vessels.node_tree.query(vessels.from_ras(points))[1].tolist()


def _forbidden(joiner: Joiner, source: int, target: int) -> Proposal | None:
    pieces, tree = joiner.vessels.piece[[source, target]], joiner.anatomy.tree
    if pieces[0] == pieces[1]:
        reason = "both ends lie on one piece, so the join would make a loop"
    elif np.isin(pieces, joiner.vessels.piece[list(tree.ostia.values())]).all():
        reason = "it would join the left tree to the right"
    else:
        return None
    return Proposal(joiner.refusal(Candidate(source, target), reason))
