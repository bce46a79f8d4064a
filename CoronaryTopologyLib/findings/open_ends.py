"""The ends of a mask's tree beyond which the CT shows that the artery runs on."""

from dataclasses import replace

import numpy as np

from ..lumen.calibration import Calibration
from ..lumen.course import Stump
from ..lumen.tracking import LEAST_RADIUS_MM, Onward, Tracker
from ..naming.anatomy import Anatomy
from ..volumes.image import Image

STUMP_MM, CALIBRE_MM = 10.0, 6.0
ELBOW = 0.3
"""A mask that stops at a fork has no tip there: its centreline turns into the side branch, at least this sharply."""


def find_open_ends(
    anatomy: Anatomy,
    cta: Image,
    calibration: Calibration,
    radius_mm: np.ndarray,
    among: np.ndarray | bool = True,
    least_radius_mm: float = LEAST_RADIUS_MM,
) -> dict[int, Onward]:
    """By node. `radius_mm` is the lumen's at each node; a side branch's end must have `least_radius_mm`.

    A main artery's is always looked at, since it may have narrowed into an occlusion.
    """
    tree, vessels, forest = anatomy.tree, anatomy.tree.vessels, anatomy.tree.forest
    is_main = tree.marks(np.concatenate([np.empty(0, int), *anatomy.branches.main_vessels.values()]))
    is_end = (forest.child_count == 0) | (tree.marks(vessels.ends) & (vessels.degree == 2) & (vessels.endness > ELBOW))
    is_end &= among & tree.attached & ~tree.in_aorta & vessels.is_vessel & (tree.depth_mm > CALIBRE_MM / 2)
    tracker, found = Tracker(cta, calibration, vessels.points_ras_mm, vessels.radius_mm), {}
    for node in sorted(np.flatnonzero(is_end).tolist(), key=lambda each: -vessels.wide_calibre_mm[each]):
        back = forest.path_to(node)[::-1]
        behind_mm = tree.depth_mm[node] - tree.depth_mm[back]
        behind_mm[vessels.piece[back] != vessels.piece[node]] = np.inf
        width_mm = float(np.quantile(radius_mm[back[behind_mm <= CALIBRE_MM]], 0.8))
        if width_mm < least_radius_mm and not is_main[node]:
            continue
        if onward := tracker.beyond(Stump(vessels.points_ras_mm[back[behind_mm <= STUMP_MM]], width_mm)):
            found[node], run = onward, onward.run
            points, radii_mm = np.vstack([tracker.points_ras_mm, run.points_ras_mm]), tracker.radii_mm
            tracker = replace(tracker, points_ras_mm=points, radii_mm=np.append(radii_mm, run.healthy_mm))
    return found
