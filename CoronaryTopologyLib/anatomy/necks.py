"""A stenosis at an ostium can go with the aorta, or pass for a pointed end. So it is sought in the mask as given."""

import numpy as np
from scipy import ndimage

from ..lumen.lines import at_arc, unit
from ..topology.components import label_pieces
from ..volumes.voxels import VoxelSet
from .aorta import FAR_TOO_WIDE
from .tree import Tree

AXIS_MM = (0.5, 3.5)  # from the ostium; further on, the vessel may bend away
REACH_MM = 8.0  # on either side of the ostium
STEP_MM, SIGMA_MM = 0.1, 0.4
AROUND = 2.5  # healthy radii
LEVEL_MM = 0.8
"""An end goes on narrowing. Behind a neck, the mask is no thinner at this distance."""
LEFT_OUT = 0.75  # of the least radius that the flow is solved with


def neck_stenosis(tree: Tree, ostium: int, feeding_mm: float) -> float:
    """Of the tightest neck on the way in that FFR leaves out; 0 if there is none."""
    path = tree.forest.path_to(int((tree.depth_mm * (tree.root == ostium)).argmax()))
    if tree.root[path[-1]] != ostium or not feeding_mm:
        return 0.0
    solved_mm = tree.vessels.radius_mm[path[tree.depth_mm[path] <= REACH_MM]]
    healthy_mm = min(feeding_mm, solved_mm.max())
    radius_mm, level = _radii_on_the_way_in(tree, path, healthy_mm), round(LEVEL_MM / STEP_MM)
    least_mm = radius_mm[level:][radius_mm[:-level] >= radius_mm[level:]].min(initial=np.inf)
    return float(1 - least_mm / healthy_mm) if least_mm < LEFT_OUT * solved_mm.min() else 0.0


def _radii_on_the_way_in(tree: Tree, path: np.ndarray, healthy_mm: float) -> np.ndarray:
    """By area, in slabs along the vessel's axis, from where the mask starts or the aorta ends."""
    shape, grid = tree.vessels.shape, tree.vessels.shape.mask.grid
    start, end = at_arc(tree.vessels.points_mm[path], np.array(AXIS_MM))
    axis, around_mm = unit(end - start), AROUND * healthy_mm
    box = (start + np.hypot(REACH_MM + AXIS_MM[0], around_mm) * np.array([[-1], [1]])) / grid.spacing_mm
    near = _within(shape.mask.voxels, *box) | _within(tree.vessels.aorta, *box)
    near = near[np.linalg.norm(np.cross(shape.in_mm(near) - start, axis), axis=1) <= around_mm]
    offsets, pieces = shape.in_mm(near) - start, label_pieces(near)
    own = pieces == pieces[np.linalg.norm(offsets, axis=1).argmin()]  # the other tree may lie just behind
    counts = np.histogram(offsets[own] @ axis, np.arange(-REACH_MM - AXIS_MM[0], AXIS_MM[1], STEP_MM))[0]
    radius_mm = np.sqrt(ndimage.gaussian_filter1d(counts * grid.voxel_mm3 / STEP_MM, SIGMA_MM / STEP_MM) / np.pi)
    outside = (radius_mm < grid.spacing_mm.min() / 4) | (radius_mm > FAR_TOO_WIDE * healthy_mm)
    return radius_mm[np.flatnonzero(outside).max(initial=-1) + 1 :]


def _within(voxels: VoxelSet, first: np.ndarray, last: np.ndarray) -> VoxelSet:
    inside = np.ones(len(voxels), bool)
    for column, low, high in zip(voxels.indices.T, first, last, strict=True):
        inside &= (column >= low) & (column <= high)
    return voxels[inside]
