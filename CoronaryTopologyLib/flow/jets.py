"""The pressure that is spent on speeding blood up, and is not got back."""

import numpy as np

from ..tree.rooted import Tree
from .network import DENSITY_G_ML

# Both constants are fitted to Navier-Stokes solutions in straight tubes; see docs/flow.md.
RECOVERED_SPEED_UP = 1.3
"""In a straight vessel, blood that speeds up by less than this stays on the wall, and gets its pressure back."""
JET_LENGTH_MM = 25.0
"""A jet fades over this distance, and a second narrowing within it finds the blood already fast."""
NOISE_OF_HEAD = 1.1
"""A vessel of constant calibre may seem to gain this factor."""
PER_CM2 = 100 / np.pi
"""From 1/r² in mm to 1/A."""


def jet_coefficients(tree: Tree, radius_mm: np.ndarray, healthy_mm: np.ndarray, bent: np.ndarray) -> np.ndarray:
    """ΔP / Q² on the step to each of N nodes, for (N, K) radii.

    In a straight vessel one narrowing sums to Borda and Carnot's (ρ/2) (1/Aₛ − 1.3/A₀)². Where `bent` is 1 the jet
    strikes the wall, and loses its whole gain of head, (ρ/2) (1/Aₛ² − 1/A₀²). Both follow from the radii alone, so
    there is no step where a narrowing comes to be called a lesion.
    """
    forest = tree.forest
    narrowed = (radius_mm.min(axis=1) < healthy_mm) & tree.flowing & (tree.step_mm > 0)
    nodes = forest.order[narrowed[forest.order]]
    speed, healthy_speed, bent = (
        PER_CM2 / radius_mm[nodes] ** 2,
        PER_CM2 / healthy_mm[nodes, None] ** 2,
        bent[nodes, None],
    )
    excess = np.sqrt(
        (1 - bent) * (speed - RECOVERED_SPEED_UP * healthy_speed).clip(min=0) ** 2
        + bent * (speed**2 - healthy_speed**2).clip(min=0)
    )
    before = forest.heads(narrowed)[forest.upstream[nodes]]
    fading = np.exp((tree.depth_mm[before] - tree.depth_mm[nodes]) / JET_LENGTH_MM)
    # A jet fades towards the speed that the lumen under it keeps up.
    kept_up = excess * -np.expm1(-tree.step_mm[nodes, None] / JET_LENGTH_MM)
    jet, gained = np.zeros_like(radius_mm), np.zeros_like(radius_mm)
    for node, last, left, own, kept in zip(
        nodes.tolist(), before.tolist(), fading.tolist(), excess, kept_up, strict=True
    ):
        np.maximum(own, jet[last] * left + kept, out=jet[node])
    arriving = jet[before] * (fading * np.exp(tree.step_mm[nodes] / JET_LENGTH_MM))[:, None]
    gained[nodes] = DENSITY_G_ML / 2 * (excess**2 - arriving**2).clip(min=0)
    return gained


def speed_up_coefficients(tree: Tree, healthy_mm: np.ndarray, flow_ml_s: np.ndarray) -> np.ndarray:
    """ΔP / Q² for Bernoulli's ρv²/2, wherever the healthy vessel's blood runs faster than anywhere upstream.

    The speed at the ostium is free, as in a tube that is given its inlet's static pressure.
    """
    head = DENSITY_G_ML / 2 * (flow_ml_s * PER_CM2 / healthy_mm**2) ** 2 * (tree.depth_mm > 0)
    past_ostium = tree.depth_mm[tree.forest.upstream] > 0
    greatest = tree.forest.from_root(np.where(past_ostium, head, NOISE_OF_HEAD * head), np.maximum)
    gained = (greatest - greatest[tree.forest.upstream]) * past_ostium
    return np.divide(gained, flow_ml_s**2, out=np.zeros_like(gained), where=gained > 0)
