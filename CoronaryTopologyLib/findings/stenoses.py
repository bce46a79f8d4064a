"""Where a vessel is narrower than its healthy taper."""

from dataclasses import dataclass

import numpy as np

from ..settings import SMALLEST_READ_MM
from ..tree.rooted import Tree
from ..tree.taper import BULGE, LESION_STENOSIS, MILD_STENOSIS, SHOULDER_STENOSIS, Taper, narrow_runs

LEAST_MILD_VOXELS = 1.5
"""A mild narrowing that takes less than this off the diameter cannot be told from a rough surface."""
NEIGHBOURS_MM = (1.0, 5.0)
"""From a narrowing's ends: the vessel that it is graded against."""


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


def covered(tree: Tree, narrowing: Narrowing, margin_mm: float = 0) -> np.ndarray:
    along_mm, (start_mm, end_mm) = tree.depth_mm[narrowing.path], tree.depth_mm[[narrowing.start, narrowing.end]]
    return narrowing.path[(along_mm >= start_mm - margin_mm) & (along_mm <= end_mm + margin_mm)]


def find_narrowings(tree: Tree, taper: Taper, radius_mm: np.ndarray) -> list[Narrowing]:
    """Those of 25% or more, in vessels wide enough to grade, after which the vessel widens again."""
    healthy_mm = taper.healthy_radius_mm
    stenosis = (1 - radius_mm / healthy_mm) * (tree.step_mm > 0)
    voxel_mm = np.cbrt(tree.vessels.shape.mask.grid.voxel_mm3)
    found = []
    for path in taper.paths:
        for first, after in narrow_runs(stenosis[path], SHOULDER_STENOSIS):
            throat = int(path[first + stenosis[path[first:after]].argmax()])
            gradable = 2 * healthy_mm[throat] >= SMALLEST_READ_MM["physiological"]
            if after == len(path) or not gradable or not taper.own[path[first:after]].any():
                continue
            start, end = int(path[max(first - 1, 0)]), int(path[after])
            reference_mm = healthy_mm[throat] * _local_share(tree, path[taper.own[path]], start, end, stenosis)
            taken_mm = reference_mm - radius_mm[throat]
            share = float(taken_mm / reference_mm)
            if share >= LESION_STENOSIS or (share >= MILD_STENOSIS and 2 * taken_mm >= LEAST_MILD_VOXELS * voxel_mm):
                found.append(Narrowing(start, throat, end, path, share))
    return found


def _local_share(tree: Tree, path: np.ndarray, start: int, end: int, stenosis: np.ndarray) -> float:
    """How wide the healthy vessel beside a narrowing is, over its taper: a lesion is graded against its neighbours."""
    wide = path[stenosis[path] <= SHOULDER_STENOSIS]
    away_mm = tree.depth_mm[start] - tree.depth_mm[wide], tree.depth_mm[wide] - tree.depth_mm[end]
    sides = [wide[(each >= NEIGHBOURS_MM[0]) & (each <= NEIGHBOURS_MM[1])] for each in away_mm]
    shares = (1 - float(np.median(stenosis[side])) if side.size else 1.0 for side in sides)
    return sum(share if share <= BULGE else 1.0 for share in shares) / 2
