"""Each vessel's healthy taper: the radius that it would have with no lesion."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from .rooted import Tree

LESION_STENOSIS = 0.40
"""The least diameter stenosis that is called a lesion."""
SHOULDER_STENOSIS = 0.15
"""Where a lesion starts and ends. Anything tighter is left out of the healthy fit."""
FLANK_SHARE, LONGEST_FLANK_MM = 0.25, 4.0
"""So are its flanks: this share of its length, on either side."""
BULGE = 1.1
"""A fork or an aneurysm counts as no more than this times the fit."""
OSTIAL_MM = 15.0
FORK_AS_MM = 100.0
"""A vessel narrows at a fork with an equal branch as much as along this length, and at a smaller one by its cube."""
CLEAR_OF_FORK_MM = 3.0
TRUNK_MM = 5.0
"""This near before a fork, a healthy vessel holds both of its branches, so it does not narrow."""
SURELY_ARTERY_MM = 30.0
REFITS = 5


@dataclass(frozen=True, eq=False)
class Taper:
    paths: list[np.ndarray]
    """The carrying nodes as unbranched vessels, each going on at a fork with the branch that feeds most."""
    own: np.ndarray
    """False for a branch's first nodes, which lie inside its parent and say nothing about its own calibre."""
    healthy_radius_mm: np.ndarray
    calibre_mm: np.ndarray
    """The healthy radius, which just after a fork is taken clear of its bulge."""


def fit_taper(tree: Tree) -> Taper:
    vessels, depth, parent = tree.vessels, tree.depth_mm, tree.forest.parent
    radius, may_be_vein = vessels.radius_mm, tree.cut_off & (vessels.piece_length_mm[vessels.piece] < SURELY_ARTERY_MM)
    if may_be_vein.any():  # if it counted as wider than the artery before it, that would look narrowed
        before_the_gap_mm = vessels.wide_calibre_mm[tree.forest.heads(~may_be_vein)]
        radius = np.where(may_be_vein, np.minimum(radius, before_the_gap_mm), radius)
    paths, own, branch_mm3 = _vessel_paths(tree, ~may_be_vein), np.ones(len(radius), bool), np.zeros(len(radius))
    for path in paths:
        if (fork := parent[path[0]]) >= 0:
            own[path[:-1]] = depth[path[:-1]] - depth[fork] > radius[fork] + 1
            branch_mm3[fork] += np.median(radius[path[own[path]]][:20]) ** 3
    healthy, calibre = radius.copy(), radius.copy()
    for path in paths:
        healthy[path] = _healthy_radius(radius[path], depth[path], own[path], branch_mm3[path])
        forks_mm = np.concatenate([[-np.inf], depth[path[branch_mm3[path] > 0]], [np.inf]])
        ahead = np.searchsorted(forks_mm, depth[path])
        clear_mm = np.minimum(np.maximum(depth[path], forks_mm[ahead - 1] + CLEAR_OF_FORK_MM), forks_mm[ahead])
        calibre[path] = np.interp(clear_mm, depth[path], healthy[path])
    return Taper(paths, own, healthy, calibre)


def runs_of(marked: np.ndarray) -> list[list[int]]:
    """The first position of each run of True, and the one after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()


def _vessel_paths(tree: Tree, counted: np.ndarray) -> list[np.ndarray]:
    forest = tree.forest
    head = forest.heads(~forest.favourites(forest.from_tips(tree.volume_mm3 * tree.carrying * counted)))
    nodes = forest.order[tree.carrying[forest.order]]
    nodes = nodes[np.argsort(head[nodes], kind="stable")]
    return np.split(nodes, np.flatnonzero(np.diff(head[nodes], prepend=-1)))[1:]


def _healthy_radius(radius: np.ndarray, depth_mm: np.ndarray, own: np.ndarray, branch_mm3: np.ndarray) -> np.ndarray:
    """The best fit that never widens, refitted without the narrowings and with the bulges capped."""
    usable, capped, along_mm = own, radius, depth_mm
    for _ in range(REFITS):
        fit = np.interp(along_mm, along_mm[usable], isotonic_regression(capped[usable], increasing=False).x)
        # Across a lesion at a fork, the fit steps down at the fork, as the healthy vessel did.
        steps_mm = FORK_AS_MM * (branch_mm3 / fit**3).clip(max=1)
        along_mm = depth_mm + np.cumsum(steps_mm) - steps_mm
        usable = _clear_of_narrowings(own, 1 - radius / fit, depth_mm)
        capped = np.minimum(radius, BULGE * fit)
    fit = _level_before_forks(fit, depth_mm, np.flatnonzero(branch_mm3))
    # A vessel that starts mildly thin for a long way is that thin by nature, and sets the reference until it widens.
    around = (np.interp(depth_mm + shift_mm, depth_mm, radius) for shift_mm in range(-3, 4))
    widest_yet = np.maximum.accumulate(np.mean(list(around), axis=0))
    widest_yet = np.interp(depth_mm.clip(min=depth_mm[0] + OSTIAL_MM), depth_mm, widest_yet)
    return np.where(widest_yet > (1 - LESION_STENOSIS) * fit, np.minimum(fit, widest_yet), fit)


def _level_before_forks(fit: np.ndarray, depth_mm: np.ndarray, forks: np.ndarray) -> np.ndarray:
    """Otherwise the fit follows a lesion's flank down to the calibre beyond the fork, and hides the lesion."""
    level = fit.copy()
    for fork, before in zip(forks, [-1, *forks], strict=False):
        first = max(before + 1, np.searchsorted(depth_mm, depth_mm[fork] - TRUNK_MM))
        if depth_mm[first] - depth_mm[0] > OSTIAL_MM:  # nearer to its origin, a vessel may still be a funnel
            level[first : fork + 1] = fit[first]
    return level


def _clear_of_narrowings(own: np.ndarray, stenosis: np.ndarray, depth_mm: np.ndarray) -> np.ndarray:
    wide = own & (stenosis <= SHOULDER_STENOSIS)
    clear = wide.copy()
    for first, after in runs_of(own & ~wide):
        flank_mm = min(FLANK_SHARE * (depth_mm[after - 1] - depth_mm[first]) + 0.5, LONGEST_FLANK_MM)
        clear[slice(*np.searchsorted(depth_mm, [depth_mm[first] - flank_mm, depth_mm[after - 1] + flank_mm]))] = False
    return next(each for each in (clear, wide, own) if each.any())
