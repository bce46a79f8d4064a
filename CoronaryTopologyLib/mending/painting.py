"""The voxels of a join. They connect two pieces, and make no loop."""

from itertools import product

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import arc_mm
from ..topology.components import label_pieces
from ..volumes.grid import Grid
from ..volumes.voxels import VoxelSet, keys_of
from .tubes import FINE_MM, true_to_area

CUBE = np.ones((3, 3, 3), bool)
THINNINGS = (1.0, 0.9, 0.75)


def paint(
    voxels: VoxelSet,
    grid: Grid,
    points_ras_mm: np.ndarray,
    radii_mm: np.ndarray,
    ends: tuple[VoxelSet, VoxelSet],
    forbidden: VoxelSet,
) -> VoxelSet | None:
    """What to add to `voxels` to join two `ends` by a tube, clear of the `forbidden`; None if that cannot be done."""
    along_mm = arc_mm(points_ras_mm)
    fine_mm = np.arange(0, along_mm[-1] + FINE_MM / 2, FINE_MM)
    *line, radii_mm = (np.interp(fine_mm, along_mm, each) for each in (*points_ras_mm.T, radii_mm))
    axis = grid.to_index(np.transpose(line))
    margin = radii_mm.max() / grid.spacing_mm + 4
    corner = np.floor(axis.min(axis=0) - margin).astype(int)
    shape = np.ceil(axis.max(axis=0) + margin).astype(int) - corner

    def boxed(indices: np.ndarray) -> np.ndarray:
        local, box = indices - corner, np.zeros(shape, bool)
        box[tuple(local[((local >= 0) & (local < shape)).all(axis=1)].T)] = True
        return box

    def unboxed(box: np.ndarray) -> VoxelSet:
        return VoxelSet(keys_of(np.argwhere(box) + corner))

    thread = boxed(np.rint(axis).astype(int))  # keeps a lumen thinner than a voxel connected
    near = np.argwhere(ndimage.maximum_filter(thread, 2 * (margin - 3).astype(int) + 1)) + corner
    near = near[grid.holds(near)]
    distance_mm, nearest = KDTree(np.transpose(line)).query(grid.to_ras(near))
    beside = (nearest > 0) & (nearest < len(axis) - 1)
    radii_mm = true_to_area(radii_mm, nearest[beside], distance_mm[beside], grid.voxel_mm3)
    solid, barred = boxed(voxels.indices), ndimage.maximum_filter(boxed(forbidden.indices), 3)
    on_grid, seeds = boxed(near), [np.argwhere(boxed(end.indices))[:1] + corner for end in ends]
    if not all(map(len, seeds)):
        return None
    pieces_before = label_pieces(voxels).max()
    for share, closing in product(THINNINGS, (False, True)):
        tube = thread | boxed(near[beside & (distance_mm <= share * radii_mm[nearest])])
        if closing:  # of the pinholes that open where a tube meets a ragged face
            tube |= ndimage.binary_closing(solid | tube, CUBE) & ndimage.maximum_filter(tube, 3)
        whole = solid | (tube & on_grid & ~barred)
        whole |= ndimage.binary_fill_holes(whole) & ~ndimage.binary_fill_holes(solid)
        parts = ndimage.label(whole, CUBE)[0]
        added = whole & ~solid & np.isin(parts, parts[solid])
        mended = voxels | unboxed(added)
        pieces = label_pieces(mended)
        first, second = pieces[mended.find(keys_of(np.vstack(seeds)))]
        if first == second and _euler(solid) - _euler(solid | added) <= pieces_before - pieces.max():
            return unboxed(added)
    return None


def _euler(box: np.ndarray) -> int:
    """Pieces, less loops, plus cavities: the corners, edges, faces and cubes of the voxels, with alternate signs."""
    total, padded = 0, np.pad(box, 1)
    for shared in product((False, True), repeat=3):
        cells = padded
        for axis in np.flatnonzero(shared):
            cells = cells | np.roll(cells, 1, axis)
        total += (-1) ** (3 - sum(shared)) * np.count_nonzero(cells)
    return total
