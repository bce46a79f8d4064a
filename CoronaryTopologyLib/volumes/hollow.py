"""The lumen inside a mask that is only a wall. Such a tube is open at its ends, but closed in cross-section."""

from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

from .voxels import STRIDES, VoxelSet, keys_of

MOST_WALL_VOXELS = 2_000_000
WIDEST_MM = 12.0  # a left main, cut obliquely; a ventricle's cavity is wider
LEAST_BORDER_SHARE = 0.75  # of a wall's voxels, before filling
MOST_BURIED_SHARE = 0.04  # of them, over two voxels deep after it; filled noise has many
LEAST_FACE_NEIGHBOURS = 1.5  # a wall has 2 to 4, and sparse noise next to none
MOST_EXPOSED = 0.3  # of a piece of lumen, which meets the background only at open ends
MOST_OPEN_SHARE = 0.05  # of the whole lumen: a tree has 0.01, and the pores of a sponge over 0.1
LEAST_LUMEN_SHARE = 0.1
LEAST_LUMEN_MM3 = 10.0  # in one piece
LEAST_END_VOXELS = 50  # with its rim; fewer make a pinhole
MOST_LEVELLINGS = 8  # each climbs a cup's side by a voxel or more
AROUND = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ STRIDES


def lumen_of_shell(wall: VoxelSet, spacing_mm: np.ndarray) -> VoxelSet | None:
    """None for any mask that is not hollow."""
    if not 0 < len(wall) <= MOST_WALL_VOXELS or len(wall.border) < LEAST_BORDER_SHARE * len(wall):
        return None
    if 2 * wall.contains(wall.keys + STRIDES[:, None]).sum() < LEAST_FACE_NEIGHBOURS * len(wall):
        return None
    between = [_between_walls(wall, axis, WIDEST_MM / spacing_mm[axis]) for axis in range(3)]
    lumen = _enclosed_in_a_plane(wall, between)
    lumen = _without_sheets(lumen, wall)
    sizes = np.bincount(_pieces(lumen, STRIDES))
    if sizes[sizes * np.prod(spacing_mm) >= LEAST_LUMEN_MM3].sum() < LEAST_LUMEN_SHARE * len(wall):
        return None
    lumen = _up_to_open_ends(lumen, between)
    filled = wall | lumen
    inner = filled - filled.border
    is_sealed = filled.border.contains(lumen.keys).mean() <= MOST_OPEN_SHARE
    if not is_sealed or (inner - inner.border).contains(wall.keys).mean() > MOST_BURIED_SHARE:
        return None
    return _with_level_ends(lumen, wall, spacing_mm)


def _without_sheets(lumen: VoxelSet, wall: VoxelSet) -> VoxelSet:
    """A plane that grazes the outside of a bend or a fork encloses some background, which is open on one side."""
    exposed = (wall | lumen).border.contains(lumen.keys)
    pieces = _pieces(lumen, STRIDES)
    return lumen[(np.bincount(pieces, exposed) < MOST_EXPOSED * np.bincount(pieces))[pieces]]


def _enclosed_in_a_plane(wall: VoxelSet, between: list[VoxelSet]) -> VoxelSet:
    enclosed = []
    for first, second in combinations(range(3), 2):
        inside = between[first][between[second].contains(between[first].keys)]
        steps = STRIDES[[first, second]]
        around = inside.keys + np.concatenate([steps, -steps])[:, None]
        leaks = ~(inside.contains(around) | wall.contains(around)).all(axis=0)
        pieces = _pieces(inside, steps)
        enclosed.append(inside.keys[~np.isin(pieces, pieces[leaks])])
    return VoxelSet.of_keys(np.concatenate(enclosed))


def _up_to_open_ends(lumen: VoxelSet, between: list[VoxelSet]) -> VoxelSet:
    """No plane is closed at an open end. There, a row from wall to wall that touches the lumen is lumen too."""
    for step, rows in 2 * list(zip(STRIDES, between, strict=True)):
        pieces = _pieces(rows, step[None])
        inside = np.bincount(pieces, lumen.contains(rows.keys)) > 0
        lumen |= rows[inside[pieces]]
    return lumen


def _with_level_ends(lumen: VoxelSet, wall: VoxelSet, spacing_mm: np.ndarray) -> VoxelSet:
    """Rows leave a cup in an end that is open at a slant, whose thin side would read as a lesion."""
    for _ in range(MOST_LEVELLINGS):
        exposed = lumen[(wall | lumen).border.contains(lumen.keys)]
        rims = VoxelSet.of_keys((exposed.keys + AROUND[:, None]).ravel())
        rims = rims[wall.contains(rims.keys) | exposed.contains(rims.keys)]
        pieces, before = _pieces(rims, AROUND), len(lumen)
        for piece in np.flatnonzero(np.bincount(pieces) >= LEAST_END_VOXELS):
            end = rims.indices[pieces == piece]
            if (np.ptp(end, axis=0) * spacing_mm).max() <= WIDEST_MM:
                lumen |= _hull(end) - wall
        if len(lumen) == before:
            break
    return lumen


def _hull(indices: np.ndarray) -> VoxelSet:
    box = np.indices(np.ptp(indices, axis=0) + 1).reshape(3, -1).T + indices.min(axis=0)
    planes = ConvexHull(indices - indices[0], qhull_options="QJ").equations  # QJ: the voxels may lie in one plane
    return VoxelSet.of(box[((box - indices[0]) @ planes[:, :3].T + planes[:, 3] < 1e-3).all(axis=1)])


def _between_walls(wall: VoxelSet, axis: int, widest: float) -> VoxelSet:
    """The background that has wall on both sides along `axis`."""
    along_rows = keys_of(np.roll(wall.indices, 2 - axis, axis=1))
    order = np.argsort(along_rows)
    gaps = np.diff(along_rows[order]) - 1
    gaps[gaps > widest] = 0
    steps = np.arange(gaps.sum()) - np.repeat(np.cumsum(gaps) - gaps, gaps) + 1
    return VoxelSet.of_keys(np.repeat(wall.keys[order[:-1]], gaps) + steps * STRIDES[axis])


def _pieces(voxels: VoxelSet, steps: np.ndarray) -> np.ndarray:
    neighbours = voxels.find(voxels.keys + steps[:, None])
    pairs = np.nonzero(neighbours >= 0)[1], neighbours[neighbours >= 0]
    graph = coo_array((np.ones(len(pairs[0]), bool), pairs), shape=(len(voxels), len(voxels)))
    return connected_components(graph, directed=False)[1]
