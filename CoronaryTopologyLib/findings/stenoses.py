"""Where a vessel is narrower than its healthy taper."""

from dataclasses import dataclass

import numpy as np

from ..settings import SMALLEST_READ_MM
from ..tree.rooted import Tree
from ..tree.taper import BULGE, LESION_STENOSIS, LONGEST_FLANK_MM, SHOULDER_STENOSIS, Taper, runs_of

MILD_STENOSIS = 0.25
LEAST_MILD_VOXELS = 1.5
"""A mild narrowing that takes less than this off the diameter cannot be told from a rough surface."""
NEIGHBOURS_MM, OVER_UPSTREAM = (1.0, 4.0), 1.05
FROM_OSTIUM_MM, OVER_OUTFLOW = (3.0, 15.0), (1.0, 1.12)
"""An ostium flares, so a narrowing that starts this near to it is graded against at most this times its outflow."""


@dataclass(frozen=True)
class Narrowing:
    """Nodes of one vessel: the last before the narrowing, its tightest, and the first after it."""

    start: int
    throat: int
    end: int
    path: np.ndarray
    """The whole vessel."""
    stenosis: float
    """By diameter, from 0 to 1."""


def find_narrowings(tree: Tree, taper: Taper, radius_mm: np.ndarray) -> list[Narrowing]:
    """Those of 25% or more, in vessels wide enough to grade, after which the vessel widens again."""
    healthy_mm = taper.healthy_radius_mm
    stenosis = 1 - radius_mm / healthy_mm
    voxel_mm = np.cbrt(tree.vessels.shape.mask.grid.voxel_mm3)
    gradable = 2 * healthy_mm >= SMALLEST_READ_MM["physiological"]
    found = []
    for path in taper.paths:
        for first, after in runs_of(stenosis[path] > SHOULDER_STENOSIS):
            if not taper.own[path[after - 1]]:  # it lies wholly inside the parent
                continue
            throat = int(path[first + stenosis[path[first:after]].argmax()])
            if after == len(path) or stenosis[throat] < MILD_STENOSIS or not gradable[throat]:
                continue
            start, end = int(path[max(first - 1, 0)]), int(path[after])
            reference_mm = healthy_mm[throat] * _local_share(tree, path[taper.own[path]], start, end, stenosis)
            if (zone := np.searchsorted(FROM_OSTIUM_MM, tree.depth_mm[start])) < len(OVER_OUTFLOW):
                # The taper still slopes down from the funnel along the narrowing's flank.
                clear = np.searchsorted(tree.depth_mm[path[:-1]], tree.depth_mm[end] + LONGEST_FLANK_MM)
                outflow_mm = _outflow_radius_mm(tree, healthy_mm, path[first:clear])
                reference_mm = min(reference_mm, OVER_OUTFLOW[zone] * outflow_mm)
            taken_mm = reference_mm - radius_mm[throat]
            share = float(taken_mm / reference_mm)
            if share >= LESION_STENOSIS or (share >= MILD_STENOSIS and 2 * taken_mm >= LEAST_MILD_VOXELS * voxel_mm):
                found.append(Narrowing(start, throat, end, path, share))
    return found


def _local_share(tree: Tree, path: np.ndarray, start: int, end: int, stenosis: np.ndarray) -> float:
    """How wide the healthy vessel beside a narrowing is, over its taper: a lesion is graded against its neighbours.

    A vessel is seldom wider by nature than it was upstream, so a widening beyond the lesion counts for little.
    """
    wide = path[stenosis[path] <= SHOULDER_STENOSIS]
    away_mm = tree.depth_mm[start] - tree.depth_mm[wide], tree.depth_mm[wide] - tree.depth_mm[end]
    sides = [wide[(each >= NEIGHBOURS_MM[0]) & (each <= NEIGHBOURS_MM[1])] for each in away_mm]
    before, after = (1 - float(np.median(stenosis[side])) if side.size else 1.0 for side in sides)
    return min(OVER_UPSTREAM * before, (before + after) / 2, BULGE)


def _outflow_radius_mm(tree: Tree, healthy_mm: np.ndarray, nodes: np.ndarray) -> float:
    """Of the one vessel that would feed all those that leave these nodes, by Murray's law."""
    inside = tree.marks(nodes)
    return float(np.cbrt(np.sum(healthy_mm[tree.carrying & ~inside & inside[tree.forest.upstream]] ** 3)))
