"""A stenosis right at an ostium, which FFR leaves out because it went with the aorta or passed for a pointed end."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import at_arc, unit
from ..topology.components import label_pieces
from ..topology.shape import Shape
from ..tree.aorta import PROXIMAL_MM, SCRAP_MM, suitable_radius_mm
from ..tree.rooted import Tree
from ..volumes.voxels import VoxelSet, keys_of

OSTIAL_STENOSIS = 0.5
INSIDE_MM, STEP_MM = 7.0, 0.1  # from the mouth to the centre of the shells; and their thickness
LEVEL_MM = 0.8
"""An end goes on narrowing. Behind a throat, the mask is no thinner at this distance."""
SNOUT = 0.35
"""A mask may start in the throat itself. A round or slanted end has more of its radius at twice that distance."""
PARTED_MM = 4.0  # a throat that is thinner than the voxels leaves a gap up to this long


def ostial_stenoses(tree: Tree) -> list[tuple[int, float]]:
    """For each artery that is narrowed on its way out of the aorta: its first node, and the stenosis."""
    forest, found = tree.forest, []
    outside = tree.attached & (tree.step_mm > 0)
    firsts = outside & ~forest.at_or_below(outside)[forest.upstream] & (tree.fed_mm > INSIDE_MM)
    for first in np.flatnonzero(firsts).tolist():
        path = forest.path_to(int((tree.depth_mm * forest.below(first)).argmax()))
        way = path[(tree.depth_mm[path] <= INSIDE_MM) & (tree.step_mm[path] > 0)]
        if not way.size or (tree.depth_mm[path[-1]] < PROXIMAL_MM[1] and np.sum(firsts & (tree.root == path[0])) > 1):
            continue
        solved_mm = tree.vessels.radius_mm[way]
        healthy_mm = min(suitable_radius_mm(tree.vessels, forest, tree.step_mm, first), solved_mm.max())
        centre = at_arc(tree.vessels.points_mm[path[tree.depth_mm[path] > 0]], np.array([INSIDE_MM]))[0]
        radius_mm, level = _radii_in_shells(tree, way, centre, healthy_mm), round(LEVEL_MM / STEP_MM)
        least_mm = radius_mm[level:][radius_mm[:-level] >= radius_mm[level:]].min(initial=np.inf)
        snout_mm = radius_mm[: 2 * level].max(initial=0)
        if 0 < snout_mm < SNOUT * healthy_mm and not tree.in_aorta[path].any():
            least_mm = min(least_mm, snout_mm)
        if least_mm <= (1 - OSTIAL_STENOSIS) * healthy_mm and least_mm < 0.75 * solved_mm.min():
            found.append((first, float(1 - least_mm / healthy_mm)))
    return found


def _radii_in_shells(tree: Tree, way: np.ndarray, centre: np.ndarray, healthy_mm: float) -> np.ndarray:
    """By area, from where the mask starts or the aorta ends to `centre`. Slabs would cut a bend at a slant."""
    vessels, shape, reach_mm = tree.vessels, tree.vessels.shape, 2 * INSIDE_MM + PARTED_MM
    back = unit(vessels.points_mm[way[0]] - centre)
    own = (tree.root == tree.root[way[0]]) & (vessels.piece == vessels.piece[way[0]])
    upstream = tree.marks(way) | (own & (tree.in_aorta | (tree.farthest_mm < INSIDE_MM)))
    upstream |= vessels.piece_length_mm[vessels.piece] < SCRAP_MM
    around = _behind(shape.mask.voxels, shape, centre, back, reach_mm)
    voxels = shape.mask.voxels[around[upstream[vessels.wall.nodes_of(around)]]]
    voxels |= vessels.aorta[_behind(vessels.aorta, shape, centre, back, reach_mm)]
    points, pieces = shape.in_mm(voxels), label_pieces(voxels)
    away_mm = np.linalg.norm(points - centre, axis=1)
    joined = pieces == pieces[away_mm.argmin()]
    if not joined.all():  # a stump behind the throat counts, and a speck does not
        behind = unit(points[~joined] - centre) @ back > 0.95
        near = behind & np.isfinite(KDTree(points[joined]).query(points[~joined], distance_upper_bound=PARTED_MM)[0])
        sizeable = np.bincount(pieces)[pieces] * shape.mask.grid.voxel_mm3 > healthy_mm**3
        joined |= sizeable & np.isin(pieces, pieces[~joined][near])
    area_mm2 = np.histogram(away_mm[joined], np.arange(0, reach_mm, STEP_MM))[0] * shape.mask.grid.voxel_mm3 / STEP_MM
    radius_mm = np.sqrt(ndimage.gaussian_filter1d(area_mm2, 0.3 / STEP_MM) / np.pi)
    radius_mm = radius_mm[round(1.5 * healthy_mm / STEP_MM) :][::-1]  # the smallest shells do not reach the wall
    before_the_mask = np.maximum.accumulate(radius_mm) < shape.mask.grid.spacing_mm.min() / 4
    return radius_mm[np.flatnonzero(before_the_mask | (radius_mm > 1.5 * healthy_mm)).max(initial=-1) + 1 :]


def _behind(voxels: VoxelSet, shape: Shape, centre: np.ndarray, back: np.ndarray, reach_mm: float) -> np.ndarray:
    """The positions of the voxels that are in reach, on the aorta's side of `centre`."""
    corners = np.rint((centre + np.array([[-reach_mm], [reach_mm]])) / shape.mask.grid.spacing_mm).clip(min=0)
    slab = np.arange(*np.searchsorted(voxels.keys, keys_of(corners)))
    offsets = voxels.indices[slab] * shape.mask.grid.spacing_mm - centre
    return slab[(offsets @ back > 0) & (np.einsum("vx,vx->v", offsets, offsets) < reach_mm**2)]
