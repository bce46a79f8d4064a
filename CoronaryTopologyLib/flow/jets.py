"""The pressure that is spent on speeding blood up, and is not got back."""

import numpy as np

from ..naming.anatomy import Anatomy
from ..tree.rooted import Tree
from .network import DENSITY_G_ML

# Both constants are fitted to Navier-Stokes solutions in straight tubes; see docs/validation.md.
RECOVERED_SPEED_UP = 1.3
"""In a straight vessel, blood that speeds up by less than this stays on the wall, and gets its pressure back."""
JET_LENGTH_MM = 25.0
"""A jet fades over this distance, and a second narrowing within it finds the blood already fast."""
NOISE_OF_HEAD = 1.1
"""A vessel of constant calibre may seem to gain this factor."""
PER_CM2 = 100 / np.pi
"""From 1/r² in mm to 1/A."""


def jet_coefficients(anatomy: Anatomy, radius_mm: np.ndarray, bent: np.ndarray) -> np.ndarray:
    """ΔP / Q² on the step to each of N nodes, for (N, K) radii.

    In a straight vessel one narrowing sums to Borda and Carnot's (ρ/2) (1/Aₛ − 1.3/A₀)². Where `bent` is 1 the jet
    strikes the wall, and loses its whole gain of head, (ρ/2) (1/Aₛ² − 1/A₀²). Both follow from the radii alone, so
    there is no step where a narrowing comes to be called a lesion.
    """
    tree, jet, gained = anatomy.tree, np.zeros_like(radius_mm), np.zeros_like(radius_mm)
    for path in sorted(anatomy.taper.paths, key=lambda each: tree.depth_mm[each[0]]):
        if not (nodes := path[tree.flowing[path] & (tree.step_mm[path] > 0)]).size:
            continue
        speed, healthy = PER_CM2 / radius_mm[nodes] ** 2, PER_CM2 / anatomy.taper.healthy_radius_mm[nodes, None] ** 2
        straight = np.maximum(speed - RECOVERED_SPEED_UP * healthy, 0) ** 2
        head = straight + bent[nodes, None] * (np.maximum(speed**2 - healthy**2, 0) - straight)
        jet[nodes] = _fading(np.sqrt(head), tree.step_mm[nodes], jet[tree.forest.upstream[nodes[0]]])
        gained[nodes] = DENSITY_G_ML / 2 * np.maximum(head - jet[tree.forest.upstream[nodes]] ** 2, 0)
    return gained


def _fading(speed: np.ndarray, step_mm: np.ndarray, arriving: np.ndarray) -> np.ndarray:
    """Down the rows: the jet rises with the lumen's `speed` at once, and falls back to it over JET_LENGTH_MM."""
    # Weighted by this growth, what the jet has over a lagging mean of the speed never fades.
    growth = np.exp(np.minimum(step_mm.cumsum() / JET_LENGTH_MM, 500))[:, None]
    lagging = np.cumsum(speed * np.diff(growth, axis=0, prepend=1), axis=0)
    return (lagging + np.maximum(np.maximum.accumulate(speed * growth - lagging), arriving)) / growth


def speed_up_coefficients(tree: Tree, healthy_mm: np.ndarray, flow_ml_s: np.ndarray) -> np.ndarray:
    """ΔP / Q² for Bernoulli's ρv²/2, wherever the healthy vessel's blood runs faster than anywhere upstream.

    The speed at the ostium is free, as in a tube that is given its inlet's static pressure.
    """
    head = DENSITY_G_ML / 2 * (flow_ml_s * PER_CM2 / healthy_mm**2) ** 2 * (tree.depth_mm > 0)
    past_ostium = tree.depth_mm[tree.forest.upstream] > 0
    greatest = tree.forest.from_root(np.where(past_ostium, head, NOISE_OF_HEAD * head), np.maximum)
    gained = (greatest - greatest[tree.forest.upstream]) * past_ostium
    return np.divide(gained, flow_ml_s**2, out=np.zeros_like(gained), where=gained > 0)
