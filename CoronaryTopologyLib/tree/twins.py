"""A common start for vessels that rise side by side, as the LAD and the LCx do where there is no left main.

It must never be drawn over a stenosis or a gap, so both ends must be open mouths.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lines import unit
from ..volumes.voxels import VoxelSet, keys_of
from .ends import PARALLEL, heading
from .ostia import Side

SIDE_BY_SIDE_MM = 10.0
SHORTEST_TWIN_MM = 30.0
ROUND_A_MOUTH_MM, OUT_OF_LEVEL_MM, STUMP_MM3 = 7.0, 3.0, 0.5
AXIS_MM, BEYOND_MM, STEP_MM = (1.0, 4.0), 3.0, 0.1  # from an end: where its axis is taken, and how far it is followed
RINGS, POINTED, THIN = (0.2, 0.6), 1.0, 0.7  # in radii
ANGLES = np.arange(12) * np.pi / 6


def common_starts(vessels: Vessels, ostia: dict[Side, int]) -> list[VoxelSet]:
    pairs = [(ostium, end) for side, ostium in ostia.items() for end in _ends_beside(vessels, side, ostia)]
    return [_tube(vessels, *pair) for pair in pairs if not any(_is_pointed(vessels, end) for end in pair)]


def _is_pointed(vessels: Vessels, end: int) -> bool:
    """The mask reaches further near the axis than round it. That is so at a throat, and not at a slanted cut."""
    mask, radius_mm = vessels.shape.mask, vessels.wide_calibre_mm[end]
    away_mm = np.linalg.norm(vessels.points_mm - vessels.points_mm[end], axis=1)
    inner = np.flatnonzero(
        (vessels.piece == vessels.piece[end])
        & (away_mm >= AXIS_MM[0] + radius_mm / 2)
        & (away_mm <= AXIS_MM[1] + radius_mm)
    )
    if len(inner) < 2:
        return False
    halves = np.array_split(inner[away_mm[inner].argsort()], 2)
    if vessels.measured_radius_mm[halves[0]].mean() < THIN * radius_mm:
        return True
    near, far = (vessels.points_mm[each].mean(axis=0) for each in halves)
    along = unit(near - far)
    circle = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]) @ np.linalg.svd([along])[2][1:]
    steps_mm = np.arange(0, (vessels.points_mm[end] - near) @ along + radius_mm + BEYOND_MM, STEP_MM)
    points = near + radius_mm * np.multiply.outer(RINGS, circle)[:, :, None] + steps_mm[:, None] * along
    own = mask.voxels[vessels.shape.pieces == vessels.piece[end]]
    core, ring = own.contains(keys_of(np.rint(points / mask.grid.spacing_mm))).reshape(points.shape[:3])
    across_mm = STEP_MM * ring.cumprod(axis=1).sum(axis=1).reshape(2, -1).mean(axis=0)
    return bool(np.median((core * steps_mm).max(axis=1)) - across_mm.max() > POINTED * radius_mm)


def _ends_beside(vessels: Vessels, side: Side, ostia: dict[Side, int]) -> Iterator[int]:
    ostium, length_mm = ostia[side], vessels.piece_length_mm[vessels.piece]
    near = np.linalg.norm(vessels.points_mm - vessels.points_mm[ostium], axis=1) <= SIDE_BY_SIDE_MM
    near &= ~np.isin(vessels.piece, vessels.piece[list(ostia.values())])
    if ostium in vessels.on_aorta and near[list(vessels.on_aorta)].any():
        yield from (node for node in vessels.on_aorta if near[node])
    elif side == "left" and length_mm[ostium] >= SHORTEST_TWIN_MM:
        tips = np.flatnonzero(near & (vessels.degree == 1) & (length_mm >= SHORTEST_TWIN_MM)).tolist()
        yield from (tip for tip in tips if _are_level(vessels, [ostium, tip]))


def _are_level(vessels: Vessels, ends: list[int]) -> bool:
    """Both point one way and stop at one wall. No stump lies before either."""
    one, other = (heading(vessels, end) for end in ends)
    points, pieces = vessels.shape.in_mm(vessels.shape.mask.voxels), vessels.shape.pieces
    height_mm, away_mm = points @ unit(one + other), np.linalg.norm(points - vessels.points_mm[ends, None], axis=2)
    own = (pieces == vessels.piece[ends, None]) & (away_mm <= vessels.wide_calibre_mm[ends, None] + BEYOND_MM)
    lower_mm = np.where(own, height_mm, -np.inf).max(axis=1).min()
    around = away_mm.min(axis=0) <= ROUND_A_MOUTH_MM
    stumps = around & (height_mm > lower_mm) & ~np.isin(pieces, vessels.piece[ends])
    return bool(
        one @ other >= PARALLEL
        and height_mm[around].max() - lower_mm <= OUT_OF_LEVEL_MM
        and stumps.sum() * vessels.shape.mask.grid.voxel_mm3 <= STUMP_MM3
    )


def _tube(vessels: Vessels, one: int, other: int) -> VoxelSet:
    spacing_mm, radius_mm = vessels.shape.mask.grid.spacing_mm, vessels.local_calibre_mm[[one, other]].max()
    line = np.linspace(vessels.points_mm[one], vessels.points_mm[other], 40)
    low = np.floor((line.min(axis=0) - radius_mm) / spacing_mm).astype(int)
    high = np.ceil((line.max(axis=0) + radius_mm) / spacing_mm).astype(int)
    box = np.indices(high - low + 1).reshape(3, -1).T + low
    return VoxelSet.of(box[KDTree(line).query(box * spacing_mm)[0] <= radius_mm])
