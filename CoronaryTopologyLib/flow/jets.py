"""The pressure that is lost where a narrowing makes a jet."""

import numpy as np

from ..tree.rooted import Tree
from .network import DENSITY_G_ML

# Both constants are fitted to Navier-Stokes solutions; see docs/flow.md.
RECOVERED_SPEED_UP = 1.3
"""Blood that speeds up by less than this stays on the wall, and gets its pressure back."""
JET_LENGTH_MM = 25.0
"""A jet fades over this distance, and a second narrowing within it finds the blood already fast."""


def jet_coefficients(tree: Tree, radius_mm: np.ndarray, healthy_mm: np.ndarray) -> np.ndarray:
    """ΔP / Q² on the step to each node. One narrowing sums to Borda and Carnot's (ρ/2) (1/Aₛ − 1.3/A₀)².

    It follows from the radii alone, so it has no step where a narrowing comes to be called a lesion.
    """
    excess = ((radius_mm**-2 - RECOVERED_SPEED_UP * healthy_mm**-2) * 100 / np.pi).clip(min=0).tolist()
    fading = np.exp(-tree.step_mm / JET_LENGTH_MM).tolist()
    jet, gained = [0.0] * len(excess), [0.0] * len(excess)
    order = tree.forest.order
    for node, parent in zip(order.tolist(), tree.forest.upstream[order].tolist(), strict=True):
        if excess[node] > jet[parent]:
            jet[node], gained[node] = excess[node], excess[node] ** 2 - jet[parent] ** 2
        else:
            jet[node] = excess[node] + (jet[parent] - excess[node]) * fading[node]
    return DENSITY_G_ML / 2 * np.array(gained)
