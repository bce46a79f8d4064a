"""Where a mask holds two vessels as one. A vein fused along an artery carries the flow past its stenosis."""

import numpy as np

from ..settings import SMALLEST_READ_MM
from .findings import Fusion
from .heart import Anatomy
from .taper import runs_of

FLAT = 1.2
"""Two equal vessels read this flat when they overlap by a quarter of their width."""
FLAT_MM, FLAT_AT_FORK_MM = 6.0, 14.0
"""The shortest flat stretch that counts. Two branches that part at a sharp angle are one flat vessel for a while."""
TUNNEL_RADII, TUNNEL_MM = 3.0, 6.0
"""A loop shorter than this, for its vessel's radius, only goes round a flaw in the surface."""
NECK_MM = 2.0
"""A loop that is cut within this distance of two walls is where two vessels touch, and cutting it parts them again."""
SAME_FUSION_MM = 30.0


def find_fusions(anatomy: Anatomy) -> tuple[Fusion, ...]:
    """Longest first."""
    tree, kept = anatomy.tree, []
    for length_mm, node in sorted(_flat_stretches(anatomy) + _bypasses(anatomy), reverse=True):
        away_mm = np.linalg.norm(
            tree.vessels.points_mm[[each for _, each in kept]] - tree.vessels.points_mm[node], axis=1
        )
        if not ((away_mm <= SAME_FUSION_MM) & (anatomy.names[[each for _, each in kept]] == anatomy.names[node])).any():
            kept.append((length_mm, node))
    return tuple(
        Fusion(position_ras_mm=tree.position(node), territory=anatomy.artery(node), length_mm=round(length_mm, 1))
        for length_mm, node in kept
    )


def _flat_stretches(anatomy: Anatomy) -> list[tuple[float, int]]:
    """Each as its length and its middle node."""
    tree, taper = anatomy.tree, anatomy.taper
    wide = 2 * taper.healthy_radius_mm >= SMALLEST_READ_MM["physiological"]
    flat = (tree.vessels.flatness >= FLAT) & tree.flowing & taper.own & wide
    forks = tree.forest.of_children(tree.carrying) > 1
    found = []
    for path in taper.paths:
        depth_mm = tree.depth_mm[path]
        for first, after in runs_of(flat[path]):
            start_mm, end_mm = depth_mm[first], depth_mm[after - 1]
            at_fork = (forks[path] & (depth_mm >= start_mm - NECK_MM) & (depth_mm <= end_mm + 2 * NECK_MM)).any()
            if end_mm - start_mm >= (FLAT_AT_FORK_MM if at_fork else FLAT_MM):
                found.append((float(end_mm - start_mm), int(path[(first + after) // 2])))
    return found


def _bypasses(anatomy: Anatomy) -> list[tuple[float, int]]:
    """Loops that had to be cut in mid-vessel, which leaves it open which arm is the artery."""
    tree, vessels = anatomy.tree, anatomy.tree.vessels
    ends, top, length_mm = tree.loops
    goes_on = tree.forest.from_tips(tree.depth_mm, max) - tree.depth_mm > vessels.radius_mm + 2 * NECK_MM
    fork = tree.forest.heads(goes_on & (tree.forest.child_count > 1))[ends]
    at_wall = goes_on[ends] | (tree.depth_mm[ends] - tree.depth_mm[fork] <= vessels.radius_mm[fork] + NECK_MM)
    wide = 2 * vessels.local_calibre_mm[ends].max(axis=1, initial=0) >= SMALLEST_READ_MM["physiological"]
    chosen = wide & ~at_wall.all(axis=1) & (length_mm >= TUNNEL_MM + TUNNEL_RADII * vessels.radius_mm[top])
    return list(zip((length_mm[chosen] / 2).tolist(), ends[chosen, 0].tolist(), strict=True))
