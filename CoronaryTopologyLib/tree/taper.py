"""Each vessel's healthy taper: the radius that it would have with no lesion."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.optimize import isotonic_regression

from .rooted import Tree

MILD_STENOSIS, LESION_STENOSIS = 0.25, 0.40
"""By diameter: the least that is called a narrowing, and the least that is called a lesion."""
SHOULDER_STENOSIS, FLANK_MM = 0.18, 2.0
"""Where a narrowing starts and ends; and how much further it is left out of the healthy fit."""
SUSTAINED_MM = 18
"""A width that a vessel keeps for less than this may be a fork's, an aneurysm's or a lesion's."""
BULGE = 1.2
"""A healthy vessel is no wider than this times the width that it sustains."""
SURELY_ARTERY_MM = 30.0
"""A loose piece that is shorter may be a vein."""
FLARE_MM, CLEAR_OF_FORK_MM = 3.0, 3.0
"""How far an ostium and a fork widen a healthy vessel."""
FITS = 3


@dataclass(frozen=True, eq=False)
class Taper:
    paths: list[np.ndarray]
    """The carrying nodes as unbranched vessels, each going on at a fork with the branch that feeds most."""
    own: np.ndarray
    """False for nodes inside the aorta or a parent vessel, which say nothing about their own vessel's calibre."""
    healthy_radius_mm: np.ndarray
    calibre_mm: np.ndarray
    """The healthy radius, which just after a fork is taken clear of its bulge."""


def fit_taper(tree: Tree, lumen_mm: np.ndarray) -> Taper:
    vessels, depth_mm, paths = tree.vessels, tree.depth_mm, _vessel_paths(tree)
    may_be_vein = tree.cut_off & (vessels.piece_length_mm[vessels.piece] < SURELY_ARTERY_MM)
    is_fork, own = tree.forest.of_children(tree.carrying) > 1, tree.step_mm > 0
    wall_mm = depth_mm + lumen_mm * own + 1
    healthy_mm, calibre_mm = lumen_mm.copy(), lumen_mm.copy()
    for path in paths:
        along_mm = depth_mm[path]
        if (fork := tree.forest.parent[path[0]]) >= 0:
            own[path] &= along_mm > wall_mm[fork]
        if not (nodes := path[own[path] & (along_mm > FLARE_MM)]).size:
            continue
        radius_mm = _no_wider_beyond_a_gap(lumen_mm[nodes], depth_mm[nodes], may_be_vein[nodes])
        healthy_mm[path] = np.interp(along_mm, depth_mm[nodes], _healthy_radius_mm(radius_mm, depth_mm[nodes]))
        calibre_mm[path] = np.interp(_clear_of_forks_mm(along_mm, is_fork[path]), along_mm, healthy_mm[path])
    return Taper(paths, own, healthy_mm, calibre_mm)


def narrow_runs(stenosis: np.ndarray, edge: float) -> list[tuple[int, int]]:
    """Along one vessel, where the stenosis of each narrowing passes `edge`, and where it is back under that."""
    if stenosis.max() < MILD_STENOSIS:
        return []
    runs = np.flatnonzero(np.diff(stenosis > edge, prepend=False, append=False)).reshape(-1, 2)
    return [(first, after) for first, after in runs.tolist() if stenosis[first:after].max() >= MILD_STENOSIS]


def _vessel_paths(tree: Tree) -> list[np.ndarray]:
    forest = tree.forest
    head = forest.heads(~forest.favourites(forest.from_tips(tree.volume_mm3 * tree.carrying)))
    nodes = forest.order[tree.carrying[forest.order]]
    nodes = nodes[np.argsort(head[nodes], kind="stable")]
    return np.split(nodes, np.flatnonzero(np.diff(head[nodes], prepend=-1)))[1:]


def _no_wider_beyond_a_gap(radius_mm: np.ndarray, depth_mm: np.ndarray, may_be_vein: np.ndarray) -> np.ndarray:
    """If a vein counted as wider than the artery before it, that would look narrowed."""
    if not (gap := may_be_vein.argmax()):
        return radius_mm
    artery_mm = radius_mm[np.searchsorted(depth_mm, depth_mm[gap - 1] - SUSTAINED_MM) : gap].max()
    return np.where(may_be_vein, radius_mm.clip(max=artery_mm), radius_mm)


def _healthy_radius_mm(radius_mm: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
    """The best fit that never widens: first to what is near the sustained width, then to all but the narrowings."""
    fit_mm = _sustained_radius_mm(radius_mm, depth_mm)
    no_bulge = radius_mm <= BULGE * fit_mm
    usable = no_bulge & (radius_mm > (1 - MILD_STENOSIS) * fit_mm)
    for _ in range(FITS):
        if usable.any():
            fit_mm = np.interp(depth_mm, depth_mm[usable], isotonic_regression(radius_mm[usable], increasing=False).x)
        usable = no_bulge & (radius_mm >= (1 - SHOULDER_STENOSIS) * fit_mm)
        for first, after in narrow_runs(1 - radius_mm / fit_mm, SHOULDER_STENOSIS / 2):
            usable &= (depth_mm < depth_mm[first] - FLANK_MM) | (depth_mm > depth_mm[after - 1] + FLANK_MM)
    return fit_mm


def _sustained_radius_mm(radius_mm: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
    """The widest running median at or beyond each place. No aneurysm lifts it, and no narrowing lowers it."""
    every_mm = np.arange(depth_mm[0], depth_mm[-1] + SUSTAINED_MM)
    even_mm = np.interp(every_mm, depth_mm, radius_mm, right=radius_mm.min())
    median_mm = median_filter(even_mm, 2 * SUSTAINED_MM + 1, mode="nearest")
    return np.interp(depth_mm, every_mm, np.maximum.accumulate(median_mm[::-1])[::-1])


def _clear_of_forks_mm(depth_mm: np.ndarray, is_fork: np.ndarray) -> np.ndarray:
    """Each depth, moved on out of the bulge of the fork before it, but not past the next fork."""
    forks_mm = np.concatenate([[-np.inf], depth_mm[is_fork], [np.inf]])
    ahead = np.searchsorted(forks_mm, depth_mm)
    return np.minimum(np.maximum(depth_mm, forks_mm[ahead - 1] + CLEAR_OF_FORK_MM), forks_mm[ahead])
