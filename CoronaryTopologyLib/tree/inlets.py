"""What leads into the start of a tree. An ostium beyond a narrowing or a gap would hide it from FFR."""

import math

import numpy as np

from ..centreline.graph import Vessels
from ..geometry.lengths import step_lengths
from ..topology.forest import Forest
from .ends import heading
from .links import FARTHEST_MM, Link

LONGEST_INLET_MM = 55.0
AT_THE_START_MM = 3.0
CLEAR_OF_A_LESION = 0.7  # a quantile
LONGEST_NARROWED_INLET_MM = 22.0
FARTHEST_TURNED_INLET_MM = 24.0  # one that ends further from the aorta's side is a conus branch
NARROWEST_INLET, NARROWEST_STUMP = 0.62, 0.45  # of the artery's width; a side branch is thinner, and so is a speck
SMALLEST_STUMP_MM3 = 5.0
TOWARDS_THE_AORTA, STRAIGHT_BEHIND = 0.4, 0.65  # cosines


def inlet_tip(vessels: Vessels, edges: np.ndarray, start: int, course: np.ndarray, any_way: bool) -> int:
    """The tip of a vessel that leads into `start` along `edges`, or else `start`.

    It comes from the aorta's side, against the tree's usual `course`, and is short or else wide enough to feed the
    tree. With `any_way` a wide one that ends near may come from any side.
    """
    forest = Forest.grown(edges, len(vessels), [start])
    if forest.child_count[start] < 2:
        return start
    step_mm = step_lengths(vessels.points_mm, forest)
    depth_mm = forest.from_root(step_mm)
    leaves = forest.below(start) & (depth_mm > AT_THE_START_MM) & (depth_mm[forest.upstream] <= AT_THE_START_MM)
    if len(arms := np.flatnonzero(leaves)) < 2:
        return start
    arm = forest.heads(leaves)
    artery = arms[forest.from_tips(step_mm)[arms].argmax()]
    artery_mm = np.quantile(vessels.radius_mm[(arm == artery) & (depth_mm <= depth_mm[artery] + FARTHEST_MM)], 0.75)
    tips = np.flatnonzero(
        np.isin(arm, arms[arms != artery]) & (forest.child_count == 0) & (depth_mm <= LONGEST_INLET_MM)
    )
    cosines = _cosines(vessels.points_ras_mm[start] - vessels.points_ras_mm[tips], course)
    for tip, cosine in sorted(zip(tips.tolist(), cosines.tolist(), strict=True), key=lambda each: -each[1]):
        wide = np.quantile(vessels.radius_mm[forest.path_to(tip)], CLEAR_OF_A_LESION) >= NARROWEST_INLET * artery_mm
        if cosine >= TOWARDS_THE_AORTA and (wide or depth_mm[tip] <= LONGEST_NARROWED_INLET_MM):
            return tip
        if any_way and wide and math.dist(*vessels.points_mm[[start, tip]]) <= FARTHEST_TURNED_INLET_MM:
            return tip
    return start


def stump_before(vessels: Vessels, start: int, course: np.ndarray, loose: np.ndarray) -> tuple[int, Link] | None:
    """A short piece, of the nodes marked `loose`, between `start` and the aorta: its far end, and the gap after it.

    A stump can be too short to point anywhere, so the tree looks back for it.
    """
    offsets_mm = vessels.points_ras_mm[start] - vessels.points_ras_mm
    distance_mm = np.linalg.norm(offsets_mm, axis=1)
    volume_mm3 = vessels.shape.piece_sizes * vessels.shape.mask.grid.voxel_mm3
    is_stump = (vessels.piece_length_mm <= LONGEST_NARROWED_INLET_MM) & (volume_mm3 >= SMALLEST_STUMP_MM3)
    wide = vessels.radius_mm >= NARROWEST_STUMP * vessels.local_calibre_mm[start]
    onwards = course - vessels.shape.mask.grid.directions @ heading(vessels, start)
    behind = _cosines(offsets_mm, onwards) >= STRAIGHT_BEHIND
    found = np.flatnonzero(loose & is_stump[vessels.piece] & wide & behind & (distance_mm <= FARTHEST_MM))
    if not found.size:
        return None
    nodes = np.flatnonzero(vessels.piece == vessels.piece[found[distance_mm[found].argmin()]])
    near, far = nodes[distance_mm[nodes].argmin()], nodes[distance_mm[nodes].argmax()]
    return int(far), Link(int(near), start, round(float(distance_mm[near]), 3))


def _cosines(offsets: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return offsets @ direction / (np.linalg.norm(offsets, axis=1) * np.linalg.norm(direction)).clip(min=1e-6)
