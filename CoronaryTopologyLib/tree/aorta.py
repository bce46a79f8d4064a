"""Which nodes of a rooted tree still lie in the aorta: a scrap or a funnel, a cut face, or the wall between mouths."""

import numpy as np

from ..centreline.graph import Vessels
from ..topology.forest import Forest, label_nodes

SCRAP_MM = 10.0  # a dead end this short is part of the scrap that it leaves
PROXIMAL_MM = (8.0, 40.0)  # from the ostium: clear of a scrap
TOO_WIDE, FAR_TOO_WIDE_MM = 1.4, 2.8  # times the radius that suits its tree; and a radius that a scrap somewhere has
TWINS_MM = 5.0
"""Where two vessels part at once, their centrelines swerve this far through the wall between their mouths."""


def scrap_at(vessels: Vessels, forest: Forest, step_mm: np.ndarray, ostium: int) -> np.ndarray:
    """Marks the nodes from the ostium to the end of any lump or cut face that holds it."""
    depth_mm, radius_mm = forest.from_root(step_mm), vessels.radius_mm
    near = forest.below(ostium) & (depth_mm < 2 * SCRAP_MM)
    suits_mm = suitable_radius_mm(vessels, forest, step_mm, ostium)
    bulk = near & (vessels.on_aorta | (radius_mm > TOO_WIDE * suits_mm))
    lumps = label_nodes(vessels.edges[bulk[vessels.edges].all(axis=1)], len(vessels))
    holds_ostium = np.linalg.norm(vessels.points_mm - vessels.points_mm[ostium], axis=1) <= 2 * radius_mm
    sure = bulk & holds_ostium & (vessels.on_aorta | (radius_mm > FAR_TOO_WIDE_MM))
    return forest.from_tips(np.isin(lumps, lumps[sure]), np.maximum)


def in_aorta(vessels: Vessels, forest: Forest, step_mm: np.ndarray, ostium: int) -> np.ndarray:
    inside, depth_mm = scrap_at(vessels, forest, step_mm, ostium), forest.from_root(step_mm)
    start_mm = depth_mm[inside].max(initial=0)
    vessel = (
        forest.below(ostium) & (vessels.piece == vessels.piece[ostium]) & (forest.from_tips(step_mm) > 2 * SCRAP_MM)
    )
    if ((forest.of_children(vessel) > 1) & (depth_mm <= start_mm + TWINS_MM / 2)).any():
        inside |= vessel & (depth_mm <= TWINS_MM)
    dead_end = forest.from_tips(depth_mm, np.maximum) - depth_mm < SCRAP_MM
    return inside | forest.at_or_below(dead_end & inside[forest.upstream] & (forest.child_count[forest.upstream] > 1))


def suitable_radius_mm(vessels: Vessels, forest: Forest, step_mm: np.ndarray, ostium: int) -> float:
    """Of one vessel that would feed all the branches a little way down this tree; infinite if it is too short."""
    depth_mm, (near, far) = forest.from_root(step_mm), PROXIMAL_MM
    leads_on = forest.below(ostium) & (forest.from_tips(depth_mm, np.maximum) - depth_mm > SCRAP_MM)
    proximal = np.flatnonzero(leads_on & (depth_mm >= near) & (depth_mm < far))
    # Murray's law in slabs of 2 mm, at a quantile that is clear of any lesion.
    in_slabs = np.bincount(
        (depth_mm[proximal] - near).astype(int) // 2, (vessels.radius_mm**2.5 * step_mm)[proximal], 1
    )
    return float(np.quantile(in_slabs / 2, 0.7) ** 0.4) or np.inf
