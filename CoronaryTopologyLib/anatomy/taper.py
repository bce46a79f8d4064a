"""Each vessel's healthy taper, and the narrowings against it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from ..settings import SMALLEST_READ_MM
from .tree import Tree

LESION_STENOSIS = 0.40
"""The least diameter stenosis that is called a lesion."""
SHOULDER_STENOSIS = 0.15
"""Where a lesion starts and ends. Anything tighter is left out of the healthy fit."""
BULGE = 1.1
OSTIAL_MM = 15.0


@dataclass(frozen=True)
class Narrowing:
    """Nodes of one vessel: the last before the lesion, its tightest, and the first after it."""

    start: int
    throat: int
    end: int
    path: np.ndarray
    """The whole vessel."""


@dataclass(frozen=True, eq=False)
class Taper:
    healthy_radius_mm: np.ndarray
    calibre_mm: np.ndarray
    """The healthy radius a little downstream, clear of the fork's bulge."""
    narrowings: list[Narrowing]


def fit_taper(tree: Tree) -> Taper:
    radius, depth = tree.vessels.radius_mm, tree.depth_mm
    healthy, calibre, narrowings = radius.copy(), radius.copy(), []
    for path in _vessel_paths(tree):
        parent = tree.forest.parent[path[0]]
        # A branch's first nodes lie inside its parent, and say nothing about its own calibre.
        own = np.ones(len(path), bool) if parent < 0 else depth[path] - depth[parent] > radius[parent] + 1
        own[-1] = True
        healthy[path] = _healthy_radius(radius[path], depth[path], own)
        calibre[path] = np.interp(depth[path] + 5, depth[path], healthy[path])
        stenosis = np.where(own, 1 - radius[path] / healthy[path], 0)
        narrowings += _narrowings(path, stenosis, healthy[path])
    return Taper(healthy, calibre, narrowings)


def _vessel_paths(tree: Tree) -> list[np.ndarray]:
    """The flowing nodes as unbranched vessels, each going on at a fork with the branch that feeds most."""
    forest = tree.forest
    head = forest.heads(~forest.favourites(forest.from_tips(tree.volume_mm3 * tree.flowing)))
    nodes = forest.order[tree.flowing[forest.order]]
    nodes = nodes[np.argsort(head[nodes], kind="stable")]
    return np.split(nodes, np.flatnonzero(np.diff(head[nodes], prepend=-1)))[1:]


def _healthy_radius(radius: np.ndarray, depth_mm: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The best fit that never widens, refitted without the narrowings and with the bulges capped."""
    at = np.arange(len(radius))
    usable, capped = own, radius
    for _ in range(5):
        fit = np.interp(at, at[usable], isotonic_regression(capped[usable], increasing=False).x)
        usable = own & (radius >= (1 - SHOULDER_STENOSIS) * fit)
        capped = np.minimum(radius, BULGE * fit)
    # A vessel that starts mildly thin for a long way is that thin by nature, and sets the reference until it widens.
    around = (np.interp(depth_mm + shift_mm, depth_mm, radius) for shift_mm in range(-3, 4))
    widest_yet = np.maximum.accumulate(np.mean(list(around), axis=0))
    widest_yet = np.interp(depth_mm.clip(min=depth_mm[0] + OSTIAL_MM), depth_mm, widest_yet)
    return np.where(widest_yet > (1 - LESION_STENOSIS) * fit, np.minimum(fit, widest_yet), fit)


def _narrowings(path: np.ndarray, stenosis: np.ndarray, healthy_mm: np.ndarray) -> list[Narrowing]:
    found = []
    bounds = np.flatnonzero(np.diff(stenosis > SHOULDER_STENOSIS, prepend=False, append=False))
    for first, after in bounds.reshape(-1, 2):
        throat = first + stenosis[first:after].argmax()
        recovers = after < len(path)
        if (
            recovers
            and stenosis[throat] >= LESION_STENOSIS
            and 2 * healthy_mm[throat] >= SMALLEST_READ_MM["physiological"]
        ):
            found.append(Narrowing(int(path[max(first - 1, 0)]), int(path[throat]), int(path[after]), path))
    return found
