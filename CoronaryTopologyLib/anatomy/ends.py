"""Where a vessel ends or turns back, which way it points there, and how wide it is."""

import numpy as np
from scipy.spatial import KDTree

from .smoothing import averaged
from .vessels import Vessels

HEADING_MM = 4.0
HEALTHY_SIGMA_MM, HEALTHY_POWER = 5.0, 4
END_SIGMA_MM = 5.0  # a tip lies 3/4 of this from the running mean of its line
GENTLEST_ELBOW = 0.2  # in `endness`
SAME_PLACE_MM = 6.0
PARALLEL = 0.2  # the cosine between the headings of two ends that rise side by side


def heading(vessels: Vessels, end: int) -> np.ndarray:
    """The unit vector in which a vessel leaves through its end."""
    point = vessels.points_mm[end]
    near = np.array(vessels.node_tree.query_ball_point(point, HEADING_MM + vessels.radius_mm[end]))
    outwards = (point - vessels.points_mm[near[vessels.piece[near] == vessels.piece[end]]]).sum(axis=0)
    return outwards / max(float(np.linalg.norm(outwards)), 1e-9)


def healthy_radius_mm(vessels: Vessels) -> np.ndarray:
    """(N,): a running mean that leans to the widest, so that a stenosis hardly lowers it."""
    powers = averaged(vessels.radius_mm**HEALTHY_POWER, vessels.points_mm, vessels.edges, HEALTHY_SIGMA_MM)
    return powers.clip(min=1e-9) ** (1 / HEALTHY_POWER)


def endness(vessels: Vessels) -> np.ndarray:
    """(N,): 1 at a tip, less the wider an elbow opens, and 0 on a straight line."""
    points = vessels.points_mm
    mean = np.column_stack([averaged(axis, points, vessels.edges, END_SIGMA_MM) for axis in points.T])
    bend = np.linalg.norm(points - mean, axis=1) / (0.75 * END_SIGMA_MM)
    return np.where(vessels.degree <= 1, 1, bend.clip(max=1))


def elbows(vessels: Vessels, endness: np.ndarray) -> np.ndarray:
    """The forks, and the bends that are clear of any tip. A vessel that starts just before a fork leaves no tip."""
    from_tip_mm = KDTree(vessels.points_mm[vessels.degree <= 1]).query(vessels.points_mm)[0]
    return np.flatnonzero((vessels.degree > 2) | ((from_tip_mm > SAME_PLACE_MM) & (endness >= GENTLEST_ELBOW)))
