"""Where a mask holds two vessels as one, so that a vein or a branch may carry the flow past a stenosis."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ..naming.anatomy import Anatomy
from ..settings import SMALLEST_READ_MM
from ..tree.taper import CLEAR_OF_FORK_MM
from .stenoses import find_narrowings
from .values import Fusion

OVAL, WIDER = 1.25, 1.05
"""Two lumens in one are more elongated than the tree's others. Unlike a flattened one, they are wider than upstream."""
DOUBLED_MM, WITHIN_MM = 6.0, 30.0
"""So much of a stretch must be so. It need not be all in one, since a hidden stenosis leaves the vein round."""
STUMP_MM = 12.0
"""A fork makes a lumen oval too. But a shorter branch may be the artery itself, up to its hidden throat."""
ROUND_VOXELS = 3.5  # across; fewer cannot draw a round lumen
SHORTEST_BYPASS_MM = 18.0
"""A shorter loop is a hole in the crotch of a fork."""
AT_FORK_MM, SWERVE = 1.5, 0.9
"""The second is in radii. A healthy fork draws the line towards its branch too, but less."""


def find_fusions(anatomy: Anatomy) -> tuple[Fusion, ...]:
    """Longest first. Signs that lie near each other in one artery are one fusion."""
    tree, names, points_mm = anatomy.tree, anatomy.names, anatomy.tree.vessels.points_mm
    kept: dict[int, float] = {}
    for length_mm, node in sorted([*_doubled(anatomy), *_bypasses(anatomy), *_detours(anatomy)], reverse=True):
        others = [each for each in kept if names[each] == names[node]]
        if (np.linalg.norm(points_mm[others] - points_mm[node], axis=1) > WITHIN_MM).all():
            kept[node] = length_mm
    return tuple(
        Fusion(
            position_ras_mm=tree.position(node),
            territory=anatomy.artery(node),
            length_mm=round(length_mm, 1),
            place=anatomy.branches.place(node),
        )
        for node, length_mm in kept.items()
    )


def _doubled(anatomy: Anatomy) -> Iterator[tuple[float, int]]:
    """Stretches that are oval and wide, clear of forks; each as its length and its middle node."""
    tree, taper, vessels = anatomy.tree, anatomy.taper, anatomy.tree.vessels
    thinnest_mm = max(SMALLEST_READ_MM["physiological"], ROUND_VOXELS * np.cbrt(vessels.shape.mask.grid.voxel_mm3))
    if not (judged := tree.flowing & taper.own & (2 * taper.healthy_radius_mm >= thinnest_mm)).any():
        return
    upstream_mm = tree.forest.from_root(np.where(taper.own, vessels.local_calibre_mm, np.inf), np.minimum)
    oval = vessels.elongation >= OVAL * np.median(vessels.elongation[judged])
    doubled = judged & oval & (vessels.radius_mm >= WIDER * upstream_mm)
    leads_away = tree.forest.from_tips(tree.depth_mm, np.maximum) - tree.depth_mm >= STUMP_MM
    forks = KDTree(vessels.points_mm[tree.forest.of_children(leads_away) > 1])
    doubled[doubled] = forks.query(vessels.points_mm[doubled])[0] > CLEAR_OF_FORK_MM
    for nodes in (path[doubled[path]] for path in taper.paths if doubled[path].any()):
        so_far_mm = np.append(0, np.cumsum(tree.step_mm[nodes]))
        last = np.searchsorted(tree.depth_mm[nodes], tree.depth_mm[nodes] + WITHIN_MM)
        if (doubled_mm := so_far_mm[last] - so_far_mm[:-1]).max() >= DOUBLED_MM:
            stretch = nodes[doubled_mm.argmax() : last[doubled_mm.argmax()]]
            yield float(np.ptp(tree.depth_mm[stretch])), int(stretch[len(stretch) // 2])


def _bypasses(anatomy: Anatomy) -> Iterator[tuple[float, int]]:
    """Loops that are thinnest in the middle of one arm, which then ends on both sides of the cut.

    Where two vessels only touch, the loop is cut between them, and they go on.
    """
    ends, _, length_mm = anatomy.tree.loops
    chosen = (anatomy.tree.forest.child_count[ends] == 0).all(axis=1) & (length_mm >= SHORTEST_BYPASS_MM)
    yield from zip((length_mm[chosen] / 2).tolist(), ends[chosen, 0].tolist(), strict=True)


def _detours(anatomy: Anatomy) -> Iterator[tuple[float, int]]:
    """Narrowings where the line swerves into a branch: the artery may be closed, and only touch the branch beyond."""
    tree, taper, depth_mm = anatomy.tree, anatomy.taper, anatomy.tree.depth_mm
    is_fork = tree.flowing & (tree.forest.of_children(tree.carrying) > 1)
    for each in find_narrowings(tree, taper, tree.vessels.radius_mm):
        near = is_fork[each.path] & (abs(depth_mm[each.path] - depth_mm[each.throat]) <= AT_FORK_MM)
        for fork in each.path[near].tolist():
            way = tree.forest.path_to(each.path[-1])
            places_mm = depth_mm[fork] + np.array([-CLEAR_OF_FORK_MM, CLEAR_OF_FORK_MM])
            straight_on = np.mean([np.interp(places_mm, depth_mm[way], x) for x in tree.vessels.points_mm[way].T], 1)
            aside_mm = np.linalg.norm(tree.vessels.points_mm[fork] - straight_on)
            if aside_mm > SWERVE * taper.healthy_radius_mm[each.throat]:
                yield 2 * CLEAR_OF_FORK_MM, fork
