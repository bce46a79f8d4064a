"""Where a mask holds two vessels as one. A vein fused along an artery carries the flow past its stenosis."""

import numpy as np
from scipy.spatial import KDTree

from ..naming.anatomy import Anatomy
from ..settings import SMALLEST_READ_MM
from ..tree.aorta import SCRAP_MM
from ..tree.rooted import Tree
from .detours import detours
from .values import Fusion

FLAT, OVAL = 1.85, 1.55
"""Two equal vessels are this elongated if they overlap by a fifth and by two fifths. Real lumens reach 1.5."""
SLIGHTLY_OVAL, STANDS_OUT, SLIGHT_COUNTS = 1.36, 1.25, 0.7
"""Where a tree's lumens are round, one that is less oval than that still stands out. It must be longer."""
THINNEST_PAIR_MM = 2.1
"""The width of one round vessel with the area of two that are wide enough to read."""
WIDER = 1.08
"""A lumen may be oval by nature, but then it is not wider than it was upstream."""
FLAT_MM, WITHIN_MM = 4.0, 30.0
"""So much of a stretch must be flat. It need not be all in one, since a hidden stenosis leaves the vein round."""
CLEAR_OF_FORK_MM = 5.0
"""Two branches that part at a sharp angle are one flat vessel for a while."""
DIP, ROUND_A_DIP_MM, MORE_OVAL = 0.2, 12.0, 0.35
"""Of a hidden stenosis, only a dip shows. A lumen that is this much more oval than the tree's on either side is two."""
THINNEST_DIP_MM, ROOT_MM, FUNNEL_MM = 1.7, 3.0, 8.0  # a diameter; and how far a fork and an ostium make a lumen oval
ROUND_VOXELS = 4.0  # across; fewer cannot draw a round lumen
TUNNEL_RADII, TUNNEL_MM = 3.0, 8.0
"""A loop shorter than this, for its vessel's radius, only goes round a flaw in the surface."""
NECK_MM = 2.0
"""A loop that is cut within this distance of two walls is where two vessels touch, and cutting it parts them again."""
SAME_FUSION_MM = 30.0


def find_fusions(anatomy: Anatomy) -> tuple[Fusion, ...]:
    """Longest first."""
    tree = anatomy.tree
    kept: list[tuple[float, int]] = []
    signs = (_flat_stretches, _oval_round_a_dip, _bypasses, detours)
    for length_mm, node in sorted((each for find in signs for each in find(anatomy)), reverse=True):
        away_mm = np.linalg.norm(
            tree.vessels.points_mm[[each for _, each in kept]] - tree.vessels.points_mm[node], axis=1
        )
        if not ((away_mm <= SAME_FUSION_MM) & (anatomy.names[[each for _, each in kept]] == anatomy.names[node])).any():
            kept.append((length_mm, node))
    return tuple(
        Fusion(
            position_ras_mm=tree.position(node),
            territory=anatomy.artery(node),
            length_mm=round(length_mm, 1),
            place=anatomy.branches.place(node),
        )
        for length_mm, node in kept
    )


def _flat_stretches(anatomy: Anatomy) -> list[tuple[float, int]]:
    """Each as its length and its middle node."""
    tree, taper = anatomy.tree, anatomy.taper
    elongation, calibre_mm = tree.vessels.elongation, tree.vessels.local_calibre_mm
    wider = tree.vessels.radius_mm >= WIDER * tree.forest.from_root(calibre_mm, np.minimum)
    wide = tree.flowing & (2 * tree.vessels.radius_mm >= THINNEST_PAIR_MM)
    if not wide.any():
        return []
    slightly = wider & (elongation >= max(SLIGHTLY_OVAL, STANDS_OUT * np.median(elongation[wide])))
    counts = np.where((elongation >= FLAT) | ((elongation >= OVAL) & wider), 1, SLIGHT_COUNTS * slightly) * wide
    flat = counts > 0
    found = []
    for path in taper.paths:
        if np.count_nonzero(flat[path]) < 2:
            continue
        clear = np.minimum(_from_a_fork_mm(tree, path), tree.depth_mm[path] - tree.depth_mm[path[0]]) > CLEAR_OF_FORK_MM
        nodes = path[flat[path] & clear & taper.own[path]]
        so_far_mm = np.append(0, np.cumsum(tree.step_mm[nodes] * counts[nodes]))
        last = np.searchsorted(tree.depth_mm[nodes], tree.depth_mm[nodes] + WITHIN_MM)
        if (flat_mm := so_far_mm[last] - so_far_mm[:-1]).max(initial=0) >= FLAT_MM:
            stretch = nodes[flat_mm.argmax() : last[flat_mm.argmax()]]
            found.append((float(np.ptp(tree.depth_mm[stretch])), int(stretch[len(stretch) // 2])))
    return found


def _oval_round_a_dip(anatomy: Anatomy) -> list[tuple[float, int]]:
    """A vein that lies deep in its artery leaves it only a little oval, but for a long way."""
    tree, taper = anatomy.tree, anatomy.taper
    radius_mm, elongation = tree.vessels.radius_mm, tree.vessels.elongation.clip(max=FLAT)
    thinnest_mm = max(THINNEST_DIP_MM, ROUND_VOXELS * np.cbrt(tree.vessels.shape.mask.grid.voxel_mm3))
    wide = tree.flowing & taper.own & (2 * taper.healthy_radius_mm >= thinnest_mm)
    if not (dips := wide & (radius_mm <= (1 - DIP) * taper.healthy_radius_mm)).any():
        return []
    least, found = np.median(elongation[wide]) + MORE_OVAL, []
    for path in (path for path in taper.paths if dips[path].any()):
        depth_mm = tree.depth_mm[path]
        clear = (_from_a_fork_mm(tree, path) > ROOT_MM) & (depth_mm > FUNNEL_MM)
        near = np.abs(depth_mm[dips[path], None] - depth_mm) <= ROUND_A_DIP_MM
        weights_mm = near * (tree.step_mm * tree.flowing * taper.own)[path] * clear
        seen_mm = weights_mm.sum(axis=1)
        oval = (seen_mm >= ROUND_A_DIP_MM) & (weights_mm @ elongation[path] >= least * seen_mm)
        found += [(2 * ROUND_A_DIP_MM, int(node)) for node in path[dips[path]][oval][:1]]
    return found


def _from_a_fork_mm(tree: Tree, path: np.ndarray) -> np.ndarray:
    forks = path[tree.forest.of_children(tree.carrying)[path] > 1]
    return np.abs(tree.depth_mm[path, None] - tree.depth_mm[forks]).min(axis=1, initial=np.inf)


def _bypasses(anatomy: Anatomy) -> list[tuple[float, int]]:
    """Loops that had to be cut in mid-vessel, which leaves it open which arm is the artery."""
    tree, vessels = anatomy.tree, anatomy.tree.vessels
    ends, top, length_mm = tree.loops
    goes_on = tree.forest.from_tips(tree.depth_mm, np.maximum) - tree.depth_mm > vessels.radius_mm + 2 * NECK_MM
    fork = tree.forest.heads(goes_on & (tree.forest.child_count > 1))[ends]
    at_wall = goes_on[ends] | (tree.depth_mm[ends] - tree.depth_mm[fork] <= vessels.radius_mm[fork] + NECK_MM)
    wide = 2 * vessels.local_calibre_mm[ends].max(axis=1, initial=0) >= SMALLEST_READ_MM["physiological"]
    chosen = wide & ~at_wall.all(axis=1) & (length_mm >= TUNNEL_MM + TUNNEL_RADII * vessels.radius_mm[top])
    return list(zip((length_mm[chosen] / 2).tolist(), ends[chosen, 0].tolist(), strict=True))
