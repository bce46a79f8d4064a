"""The segments of the SCCT's 2014 model of the coronary tree."""

import numpy as np

from ..names import BRANCHES, Branch
from .arteries import LAD, LCX, RCA
from .branch_rules import Labelling

SEGMENTS = {
    1: "proximal RCA",
    2: "mid RCA",
    3: "distal RCA",
    4: "right PDA",
    5: "left main",
    6: "proximal LAD",
    7: "mid LAD",
    8: "distal LAD",
    9: "first diagonal",
    10: "second diagonal",
    11: "proximal LCx",
    12: "first obtuse marginal",
    13: "mid and distal LCx",
    14: "second obtuse marginal",
    15: "left PDA",
    16: "right posterolateral branch",
    17: "ramus",
    18: "left posterolateral branch",
}
FIRST_SEGMENT: dict[Branch, int] = dict(zip(BRANCHES, (5, 6, 11, 9, 10, 12, 14, 17, 1, 4, 16, 15, 18, 0), strict=True))
ACUTE_MARGIN_DEG = 70.0  # short of the crux
LARGE_SEPTAL_MM = 0.75  # a radius
# A mask may lack the branch that ends a proximal segment, or stop short of the end that a mid one is measured to.
LONGEST_PROXIMAL_MM = 50.0
SHORTEST_LAD_MM, SHORTEST_TO_MARGIN_MM = 100.0, 50.0


def number_segments(labelling: Labelling) -> np.ndarray:
    """For each node its segment; in a branch that has none, the segment that the branch leaves; 0 off the trees."""
    courses, tree, classes = labelling.courses, labelling.tree, labelling.classes
    depth_mm, numbers = tree.depth_mm, np.array([0, *FIRST_SEGMENT.values()])[classes]

    def is_class(*names: Branch) -> np.ndarray:
        return np.isin(classes, [BRANCHES.index(name) + 1 for name in names])

    def proximal_until(artery: int, path: np.ndarray, ends_it: np.ndarray) -> float:
        origins = [branch.origin for branch in labelling.sides[artery] if ends_it[branch.nodes[len(branch.nodes) // 4]]]
        return float(depth_mm[origins].min(initial=depth_mm[path[0]] + LONGEST_PROXIMAL_MM))

    if (lad := courses.lad).size:
        first_mm = proximal_until(
            LAD, lad, is_class("D1") | (tree.vessels.radius_mm > LARGE_SEPTAL_MM) & is_class("other")
        )
        apex_mm = max(depth_mm[lad[courses.bearings.apical_mm[lad].argmax()]], depth_mm[lad[0]] + SHORTEST_LAD_MM)
        numbers += is_class("LAD") * np.digitize(depth_mm, [first_mm, (first_mm + apex_mm) / 2], right=True)
    if (lcx := labelling.grooves[LCX]).size:
        numbers += is_class("LCx") * 2 * (depth_mm > proximal_until(LCX, lcx, is_class("OM1")))
    if (rca := labelling.grooves[RCA]).size:
        rounded = rca[courses.bearings.round_deg[rca] >= 360 - courses.crux_deg - ACUTE_MARGIN_DEG]
        margin_mm = depth_mm[rounded[0]] if rounded.size else max(depth_mm[rca[-1]], SHORTEST_TO_MARGIN_MM)
        numbers += is_class("RCA") * np.digitize(depth_mm, [margin_mm / 2, margin_mm], right=True)
    return tree.forest.inherited(np.where(numbers > 0, numbers, -1)).clip(min=0)
