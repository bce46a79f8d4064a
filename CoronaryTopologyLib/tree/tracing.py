"""From a mask to the centrelines of its coronary arteries alone."""

from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import NO_VOXELS, Vessels, trace_vessels
from ..centreline.pruning import tip_runs
from ..geometry.smoothing import Blur
from ..topology.components import label_pieces
from ..topology.forest import best_of_each
from ..topology.shape import Shape
from ..volumes.voxels import FACE_STEPS, VoxelSet
from .aorta import SCRAP_MM, scrap_at, scrap_between_trees, waist_between_trees, wide_parts, with_shavings
from .links import edges_with, suspected_gaps
from .ostia import OstiumSearch
from .ostium_model import ON_THE_AORTA, SHORTEST_TREE_MM
from .twins import common_starts

CRUMB_MM = 8.0  # a piece that stays this near to what was taken off is part of it
STUMP_GAP_MM = 6.0
PARTED_LESION_MM = 10.0  # between centrelines, which stop well short of a pointed end
TOUCHES_MM = 2.0
CUT_SHARE, CUT_SIGMA_MM = 0.3, 0.7


def trace(shape: Shape) -> OstiumSearch:
    """The centrelines, and the search for their ostia that a user who places none would need again.

    They depend on no setting, so one tracing serves every anatomy. Their `shape` is the mask without any aorta, and
    with a common start for vessels that rise from it side by side.
    """
    aorta, taken = shape.mask.voxels[wide_parts(shape)], NO_VOXELS
    search = _searched(_traced_without(shape, aorta))
    for find in (_shared_scrap, _shared_waist, _own_scraps):
        if (scraps := find(search)).any():
            rest = search.vessels.shape
            more = taken | rest.mask.voxels[with_shavings(rest, scraps)]
            without = _searched(replace(_traced_without(shape, aorta | more), scraps=more))
            if find is not _shared_waist or _is_a_better_heart(without, search):
                search, taken = without, more
    vessels = search.vessels
    if joints := common_starts(vessels, search.ostia):
        joined = reduce(or_, joints, vessels.shape.mask.voxels)
        vessels = _beside(aorta | taken, trace_vessels(Shape(replace(shape.mask, voxels=joined))))
        search = _searched(replace(vessels, scraps=taken))
    return search


def _shared_scrap(search: OstiumSearch) -> np.ndarray:
    """If the scrap holds both ostia, what lies beyond a gap in either tree passes for a tree of its own."""
    vessels, ostia = search.vessels, list(search.ostia.values())
    gaps = [
        gap
        for gap in search.gaps
        if gap.width_mm <= PARTED_LESION_MM
        and set(vessels.piece[[gap.source, gap.target]]) == set(vessels.piece[ostia])
        and np.linalg.norm(vessels.points_mm[ostia] - vessels.points_mm[gap.source], axis=1).min() <= STUMP_GAP_MM
    ]
    if not gaps and list(search.ostia) != ["left"]:
        return np.zeros(0, bool)
    left = search.starts.nodes[search.costs[:, -1].argmin()] if gaps else ostia[0]
    return scrap_between_trees(vessels, edges_with(vessels, gaps[:1]), int(left))


def _shared_waist(search: OstiumSearch) -> np.ndarray:
    ostia = list(search.ostia.values())
    return waist_between_trees(search.vessels, ostia[0]) if len(ostia) == 1 else np.zeros(0, bool)


def _is_a_better_heart(parted: OstiumSearch, whole: OstiumSearch) -> bool:
    """A waist may be a stenosis. The cut itself puts both starts on the aorta, which is no evidence."""
    lengths_mm = parted.vessels.piece_length_mm[parted.vessels.piece[list(parted.ostia.values())]]
    return (lengths_mm >= SHORTEST_TREE_MM).sum() == 2 and parted.costs.min() - 2 * ON_THE_AORTA < whole.costs.min()


def _own_scraps(search: OstiumSearch) -> np.ndarray:
    return np.any([scrap_at(search.vessels, ostium, search.gaps) for ostium in search.ostia.values()], axis=0)


def _searched(vessels: Vessels) -> OstiumSearch:
    return OstiumSearch(vessels, suspected_gaps(vessels), {})


def _traced_without(shape: Shape, aorta: VoxelSet) -> Vessels:
    if not len(aorta):
        return trace_vessels(shape)
    rest = shape.mask.voxels - aorta
    pieces = label_pieces(rest) if len(rest) else np.empty(0, int)
    from_aorta_mm = KDTree(shape.in_mm(aorta.border)).query(shape.in_mm(rest), distance_upper_bound=CRUMB_MM)[0]
    kept = np.isin(pieces, pieces[np.isinf(from_aorta_mm)])
    loose = kept & ~np.isin(pieces, pieces[from_aorta_mm <= shape.mask.grid.spacing_mm.max() + 1e-3])
    if loose.any():  # a crumb that a loose vessel starts beside is its stump
        points = shape.in_mm(rest)
        from_loose_mm = KDTree(points[loose]).query(points[~kept], distance_upper_bound=STUMP_GAP_MM)[0]
        kept |= np.isin(pieces, pieces[~kept][np.isfinite(from_loose_mm)])
    rest = rest[kept]
    if not len(rest):
        return trace_vessels(shape)
    return _beside(aorta, trace_vessels(Shape(replace(shape.mask, voxels=rest))))


def _beside(aorta: VoxelSet, vessels: Vessels) -> Vessels:
    """With the nodes that touched the aorta: the tips there, or of a piece that has none its nearest node."""
    if not len(aorta):
        return vessels
    from_wall_mm = KDTree(vessels.shape.in_mm(aorta.border)).query(vessels.points_mm)[0] - vessels.radius_mm
    is_cut = np.any(aorta.contains(vessels.shape.mask.voxels.border.keys[:, None] + FACE_STEPS), axis=1)
    was_joined = np.isin(vessels.piece, vessels.piece[vessels.wall.node_of_border[is_cut]])
    touching = np.flatnonzero((from_wall_mm <= TOUCHES_MM) & was_joined)
    tips = touching[vessels.degree[touching] <= 1]
    others = touching[~np.isin(vessels.piece[touching], vessels.piece[tips])]
    nodes = np.append(tips, others[best_of_each(vessels.piece[others], -from_wall_mm[others])])
    return replace(vessels, on_aorta=tuple(nodes.tolist()), aorta=aorta, radius_mm=_uncut_radii_mm(is_cut, vessels))


def _uncut_radii_mm(is_cut: np.ndarray, vessels: Vessels) -> np.ndarray:
    """Where the cut made much of the wall, a narrowing is our own doing, so the vessel keeps its calibre."""
    counts = [np.bincount(vessels.wall.node_of_border, weights, len(vessels)) for weights in (is_cut, None)]
    cut, whole = Blur(vessels.points_mm, vessels.edges, CUT_SIGMA_MM)(np.column_stack(counts)).T
    ours = cut > CUT_SHARE * whole
    radius_mm = np.maximum(vessels.radius_mm, vessels.wide_calibre_mm * ours)
    for run in tip_runs(vessels.points_mm, vessels.edges, SCRAP_MM):
        if ours[run].mean() > 0.5 and ours[run[0]]:  # a strand of the scrap's own edge, which runs along the cut
            strand = run[: np.flatnonzero(ours[run])[-1] + 1]
            radius_mm[strand] = radius_mm[strand].max()
    return radius_mm
