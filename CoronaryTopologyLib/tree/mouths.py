"""How wide the way into a tree is in the mask as given, before any aorta was taken off or any end trimmed."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import at_arc
from ..topology.components import label_pieces
from ..volumes.voxels import VoxelSet
from .aorta import FAR_TOO_WIDE, SCRAP_MM
from .rooted import Tree

REACH_MM = 8.0  # on either side of the ostium
STEP_MM, SIGMA_MM = 0.1, 0.3
TIGHT, TIGHT_WITHIN_MM = 0.55, 6.0  # of the healthy radius; and from the ostium
SHOULDER_MM = 1.0
PARTED_MM = 4.0  # a throat that is thinner than the voxels leaves a gap up to this long


def radii_on_the_way_in(tree: Tree, path: np.ndarray, healthy_mm: float) -> np.ndarray:
    """By area, every STEP_MM from where the mask starts or the aorta ends, towards the start of `path`.

    They are taken in shells round a place in the vessel. Slabs would need an axis, and cut a neck at a slant in a bend.
    """
    vessels, depth_mm, grid = tree.vessels, tree.depth_mm[path], tree.vessels.shape.mask.grid
    tight = (vessels.measured_radius_mm[path] < TIGHT * healthy_mm) & (depth_mm <= TIGHT_WITHIN_MM)
    centre_mm = depth_mm[tight].max(initial=0) + SHOULDER_MM + healthy_mm
    centre, reach_mm = at_arc(vessels.points_mm[path], np.array([centre_mm]))[0], centre_mm + REACH_MM
    away_mm = _distances_upstream(tree, path[depth_mm <= centre_mm], centre, reach_mm, healthy_mm**3)
    area_mm2 = np.histogram(away_mm, np.arange(0, reach_mm, STEP_MM))[0] * grid.voxel_mm3 / STEP_MM
    radius_mm = np.sqrt(ndimage.gaussian_filter1d(area_mm2, SIGMA_MM / STEP_MM) / np.pi)
    radius_mm = radius_mm[round(healthy_mm / STEP_MM) :][::-1]  # the smallest shells do not reach the wall
    before_the_mask = np.maximum.accumulate(radius_mm) < grid.spacing_mm.min() / 4
    outside = before_the_mask | (radius_mm > FAR_TOO_WIDE * healthy_mm)
    return radius_mm[np.flatnonzero(outside).max(initial=-1) + 1 :]


def _distances_upstream(
    tree: Tree, way: np.ndarray, centre: np.ndarray, reach_mm: float, speck_mm3: float
) -> np.ndarray:
    """From `centre` to the voxels of `way`, and of the stubs, stumps and aorta that touch it or nearly do."""
    vessels, forest, shape = tree.vessels, tree.forest, tree.vessels.shape
    on_the_way = tree.marks(way)
    farthest_mm = forest.from_tips(tree.depth_mm, np.maximum)[forest.heads(on_the_way[forest.upstream])]
    stubs = (tree.root == way[0]) & (farthest_mm < SCRAP_MM)  # an ostium may be put beyond its own tight start
    upstream = on_the_way | stubs | (vessels.piece_length_mm[vessels.piece] < SCRAP_MM)

    box = (centre + reach_mm * np.array([[-1], [1]])) / shape.mask.grid.spacing_mm
    inside = np.flatnonzero(_within(shape.mask.voxels, *box))
    near = (
        shape.mask.voxels[inside[upstream[vessels.wall.nodes_of(inside)]]] | vessels.aorta[_within(vessels.aorta, *box)]
    )
    points, pieces = shape.in_mm(near), label_pieces(near)
    away_mm = np.linalg.norm(points - centre, axis=1)
    own = pieces == pieces[away_mm.argmin()]
    if not own.all():
        from_own_mm = KDTree(points[own]).query(points[~own], distance_upper_bound=PARTED_MM)[0]
        sizeable = np.bincount(pieces)[pieces] * shape.mask.grid.voxel_mm3 > speck_mm3
        own |= sizeable & np.isin(pieces, pieces[~own][np.isfinite(from_own_mm)])
    return away_mm[own]


def _within(voxels: VoxelSet, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    inside = np.ones(len(voxels), bool)
    for column, low, high in zip(voxels.indices.T, first, last, strict=True):
        inside &= (column >= low) & (column <= high)
    return inside
