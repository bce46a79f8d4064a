"""A second way into an artery, such as a bypass graft. Flow is solved from the ostia alone, and would leave it out."""

import numpy as np

from ..naming.anatomy import Anatomy
from ..tree.aorta import PROXIMAL_MM

ABOVE_THE_OSTIA_MM, THINNEST_GRAFT_MM = 10.0, 2.0


def find_grafts(anatomy: Anatomy) -> list[int]:
    """The far end of each wide branch that climbs from the heart to the aorta, or to above the ostia."""
    tree, vessels = anatomy.tree, anatomy.tree.vessels
    if not tree.ostia:
        return []
    height_mm = vessels.points_ras_mm[:, 2] - vessels.points_ras_mm[list(tree.ostia.values()), 2].max()
    climbed_mm = height_mm - tree.forest.from_root(height_mm, np.minimum)
    ends = tree.attached & (vessels.degree == 1) & (tree.depth_mm > 1.5 * PROXIMAL_MM[1])
    ends &= (2 * vessels.local_calibre_mm >= THINNEST_GRAFT_MM) & (climbed_mm > 2 * ABOVE_THE_OSTIA_MM)
    return np.flatnonzero(ends & (vessels.on_aorta | (height_mm > ABOVE_THE_OSTIA_MM))).tolist()
