"""Where a vessel ends or turns back, and which way it points there."""

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels

HEADING_MM = 4.0
GENTLEST_ELBOW = 0.2  # in `endness`
SAME_PLACE_MM = 6.0
PARALLEL = 0.2  # the cosine between the headings of two ends that rise side by side


def heading(vessels: Vessels, end: int) -> np.ndarray:
    """The unit vector in which a vessel leaves through its end."""
    point = vessels.points_mm[end]
    near = np.array(vessels.node_tree.query_ball_point(point, HEADING_MM + vessels.radius_mm[end]))
    outwards = (point - vessels.points_mm[near[vessels.piece[near] == vessels.piece[end]]]).sum(axis=0)
    return outwards / max(float(np.linalg.norm(outwards)), 1e-9)


def elbows(vessels: Vessels) -> np.ndarray:
    """The forks, and the bends that are clear of any tip. A vessel that starts just before a fork leaves no tip."""
    from_tip_mm = KDTree(vessels.points_mm[vessels.degree <= 1]).query(
        vessels.points_mm, distance_upper_bound=2 * SAME_PLACE_MM
    )[0]
    return np.flatnonzero((vessels.degree > 2) | ((from_tip_mm > SAME_PLACE_MM) & (vessels.endness >= GENTLEST_ELBOW)))
