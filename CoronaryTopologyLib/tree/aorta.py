"""Taking the aorta, or scraps of it, off a mask."""

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lengths import settled, step_lengths
from ..geometry.smoothing import Blur
from ..topology.forest import Forest, label_nodes
from ..topology.shape import Shape
from ..volumes.voxels import keys_of
from .links import Link

BALL_MM = 4.5  # the radius of a ball that fits in the aorta, and in no coronary label however thick
WALL_MM = 1.2  # how much more is taken, for the corners that the ball cannot reach
LATTICE_MM = 1.0

SCRAP_MM = 10.0  # a dead end this short is part of the scrap that it leaves
HEALTHY_BETWEEN_MM = (8.0, 40.0)  # from the ostium: clear of a scrap, and still proximal
MURRAY, SLAB_MM = 2.5, 2.0
CLEAR_OF_LESIONS = 0.7  # a quantile
# Of the healthy radius. A left main can be too wide for its branches, so a scrap must somewhere be far too wide.
TOO_WIDE, FAR_TOO_WIDE, AT_THE_WALL = 1.35, 1.5, 0.8
FULL_WIDTH = 0.8
LONGEST_LUMP = 3.0  # radii
SHORTEST_TREE_MM = 60.0  # less is a stump, and too little to say how wide its artery is
USUAL_LEFT_MAIN_MM = 2.3  # a radius
BULK_SIGMA_MM = 1.5  # evens out the one wide node to which a pruned stub leaves its volume
WIDEST_RIM_MM, CURL_MM = 5.0, 3.0
ACROSS_THE_AORTA_MM = 25.0
SHARED_SCRAP_MM = 16.0  # from the left ostium
WAIST_SHARE, WAIST_MM = 0.7, 1.0  # of the lesser shoulder; and how much is taken on either side
SHAVING_MM, RIND_MM = 1.0, 0.4  # a shaving holds no ball of this radius; and the corners that a ball cannot reach


def wide_parts(shape: Shape) -> np.ndarray:
    """Marks the voxels of the aorta or of a chamber."""
    voxels, spacing_mm = shape.mask.voxels, shape.mask.grid.spacing_mm
    lattice = voxels.indices
    for axis, step in enumerate(np.maximum(1, np.rint(LATTICE_MM / spacing_mm)).astype(int).tolist()):
        lattice = lattice[lattice[:, axis] % step == 0]
    for reach in np.diag((BALL_MM / spacing_mm).astype(int)):  # far cheaper than the distance, and leaves few
        lattice = lattice[voxels.contains(keys_of(lattice + reach)) & voxels.contains(keys_of(lattice - reach))]
    deep = lattice * spacing_mm
    deep = deep[np.isinf(shape.border_tree.query(deep, distance_upper_bound=BALL_MM)[0])] if len(deep) else deep
    if not len(deep):
        return np.zeros(len(voxels), bool)
    return np.isfinite(KDTree(deep).query(shape.in_mm(voxels), distance_upper_bound=BALL_MM + WALL_MM)[0])


def scrap_at(vessels: Vessels, ostium: int, gaps: list[Link]) -> np.ndarray:
    """Marks the voxels of a lump, a funnel or a frayed rim at which this tree starts."""
    forest = Forest.grown(vessels.edges, len(vessels), [ostium])
    own, step_mm = vessels.piece == vessels.piece[ostium], step_lengths(vessels.points_mm, forest)
    depth_mm = forest.from_root(step_mm)
    leads_on = own & (forest.from_tips(depth_mm, np.maximum) - depth_mm > SCRAP_MM)
    healthy_mm = feeding_radius_mm(vessels, forest, ostium)
    if not healthy_mm or step_mm[own].sum() < SHORTEST_TREE_MM:
        return np.zeros(len(vessels.shape.mask.voxels), bool)

    ends = np.array([(gap.source, gap.target) for gap in gaps], int).ravel()
    if (own[ends] & (depth_mm[ends] < HEALTHY_BETWEEN_MM[1])).any():  # then it feeds more than is seen
        healthy_mm = max(healthy_mm, USUAL_LEFT_MAIN_MM)
    wide = own & (vessels.measured_radius_mm > TOO_WIDE * healthy_mm) & (depth_mm < 2 * SCRAP_MM)
    scrap = _lump(vessels, forest, ostium, wide, healthy_mm) if wide.any() else wide
    thin, off_axis = _thin_start(vessels, forest, ostium, healthy_mm)
    unbranched = np.bincount(forest.upstream[leads_on & (forest.parent >= 0)], minlength=len(vessels)) <= 1
    # Where the width comes only with a fork, what is thin is the left main.
    if thin.size and off_axis > AT_THE_WALL and depth_mm[thin[-1]] <= healthy_mm + WIDEST_RIM_MM:
        scrap[thin] |= unbranched[own & (depth_mm <= depth_mm[thin[-1]] + healthy_mm)].all()
    if not scrap.any():
        return np.zeros(len(vessels.shape.mask.voxels), bool)
    scrap |= own & ~leads_on[forest.heads(scrap[forest.upstream])]
    # The vessel is left with a round end of its own width, and without the scrap's edges that curl towards it.
    around = own & (depth_mm <= depth_mm[forest.heads(scrap)] + CURL_MM)
    voxels = np.flatnonzero(around[vessels.node_of_voxel])
    points = vessels.shape.in_mm(vessels.shape.mask.voxels[voxels])
    outside = np.zeros(len(vessels.shape.mask.voxels), bool)
    outside[voxels] = KDTree(vessels.points_mm[own & ~scrap]).query(points)[0] > (1 + TOO_WIDE) / 2 * healthy_mm
    return outside


def where_the_rca_would_be(vessels: Vessels, left_ostium: int) -> np.ndarray:
    """Marks the nodes that lie across the aorta from it."""
    return vessels.points_ras_mm[:, 0] - vessels.points_ras_mm[left_ostium, 0] > ACROSS_THE_AORTA_MM


def scrap_between_trees(vessels: Vessels, edges: np.ndarray, left_ostium: int) -> np.ndarray:
    """Marks the voxels of a scrap through which a lone left tree runs into an RCA that rises beside it."""
    forest = Forest.grown(edges, len(vessels), [left_ostium])
    own, step_mm = forest.below(left_ostium), step_lengths(vessels.points_mm, forest)
    nothing = np.zeros(len(vessels.shape.mask.voxels), bool)
    if step_mm[own & where_the_rca_would_be(vessels, left_ostium)].sum() < SHORTEST_TREE_MM:
        return nothing
    way = _way_across(vessels, forest, own)
    away_mm = np.linalg.norm(vessels.points_mm - vessels.points_mm[left_ostium], axis=1)
    radius_mm = vessels.measured_radius_mm[way]
    artery_mm = np.median(radius_mm[away_mm[way] <= max(HEALTHY_BETWEEN_MM[1], away_mm[way].min())])
    too_wide = radius_mm > max(FAR_TOO_WIDE * artery_mm, TOO_WIDE * USUAL_LEFT_MAIN_MM)
    if not (wide := np.flatnonzero(too_wide & (away_mm[way] <= SHARED_SCRAP_MM))).size:
        return nothing
    stretch = way[wide[0] : wide[-1] + 1]
    if vessels.measured_radius_mm[stretch].min() < artery_mm:  # a narrowing must not go with it
        return nothing
    on_the_way = np.isin(np.arange(len(vessels)), way)
    twigs = ~on_the_way & np.isin(forest.heads(on_the_way), [*stretch, left_ostium]) & (away_mm <= SHARED_SCRAP_MM)
    twigs &= forest.from_tips(away_mm, np.maximum) <= SHARED_SCRAP_MM
    twigs[stretch] = True
    return twigs[vessels.node_of_voxel]


def waist_between_trees(vessels: Vessels, ostium: int) -> np.ndarray:
    """Marks the voxels at which a lone tree would part, if it were two whose funnels or scraps only just touch."""
    forest = Forest.grown(vessels.edges, len(vessels), [ostium])
    way = _way_across(vessels, forest, forest.below(ostium))
    way = way[np.linalg.norm(vessels.points_mm[way] - vessels.points_mm[ostium], axis=1) <= SHARED_SCRAP_MM]
    radius_mm, waist = vessels.measured_radius_mm[way], np.zeros(len(vessels), bool)
    shoulders_mm = np.minimum(np.maximum.accumulate(radius_mm), np.maximum.accumulate(radius_mm[::-1])[::-1])
    if (shares := radius_mm / shoulders_mm).min(initial=1) < WAIST_SHARE:
        points = vessels.points_mm[way]
        waist[way] = np.linalg.norm(points - points[settled(shares).argmin()], axis=1) <= WAIST_MM
    return waist[vessels.node_of_voxel]


def _way_across(vessels: Vessels, forest: Forest, own: np.ndarray) -> np.ndarray:
    """From the leftmost node of a tree to its rightmost. If it is really two, they touch on this way."""
    nodes = np.flatnonzero(own)
    rightward_mm = vessels.points_ras_mm[nodes, 0]
    return forest.path_between(nodes[rightward_mm.argmin()], nodes[rightward_mm.argmax()])


def with_shavings(shape: Shape, scrap: np.ndarray) -> np.ndarray:
    """Also marks what only the cut would leave thin, and so like a stenosis. What was thin before stays."""
    points = shape.in_mm(shape.mask.voxels)
    from_cut_mm = KDTree(points[scrap]).query(points, distance_upper_bound=4 * SHAVING_MM)[0]
    near = np.flatnonzero(np.isfinite(from_cut_mm))
    deep = near[shape.border_tree.query(points[near])[0] >= SHAVING_MM - shape.mask.grid.spacing_mm.min()]
    near = near[from_cut_mm[near] <= 2 * SHAVING_MM]
    before, after = (
        KDTree(points[centres]).query(points[near])[0] <= SHAVING_MM + RIND_MM
        for centres in (deep, deep[from_cut_mm[deep] >= SHAVING_MM])
    )
    return scrap | np.isin(np.arange(len(points)), near[before & ~after])


def _lump(vessels: Vessels, forest: Forest, ostium: int, wide: np.ndarray, healthy_mm: float) -> np.ndarray:
    """Marks the nodes from the ostium to the end of a `wide` stretch that holds it, and is somewhere far too wide."""
    radius_mm = vessels.measured_radius_mm
    lumps = label_nodes(vessels.edges[wide[vessels.edges].all(axis=1)], len(vessels))
    holds_ostium = np.linalg.norm(vessels.points_mm - vessels.points_mm[ostium], axis=1) <= 2 * radius_mm
    bulk_mm = np.sqrt(Blur(vessels.points_mm, vessels.edges, BULK_SIGMA_MM)(radius_mm**2))
    far_too_wide = wide & (bulk_mm > max(FAR_TOO_WIDE * healthy_mm, USUAL_LEFT_MAIN_MM))
    lump = forest.from_tips(np.isin(lumps, lumps[far_too_wide & holds_ostium]), np.maximum)
    # A wide stretch that is long for its width is a vessel, from which a gap has taken most of what it fed.
    depth_mm = forest.from_root(step_lengths(vessels.points_mm, forest))
    return lump & (lump.any() and np.ptp(depth_mm[lump & wide]) <= LONGEST_LUMP * bulk_mm[lump].max())


def feeding_radius_mm(vessels: Vessels, forest: Forest, ostium: int) -> float:
    """Of one vessel that would feed all the branches a little way down this tree; 0 if the tree is too short."""
    step_mm = step_lengths(vessels.points_mm, forest)
    depth_mm, (near, far) = forest.from_root(step_mm), HEALTHY_BETWEEN_MM
    leads_on = forest.below(ostium) & (forest.from_tips(depth_mm, np.maximum) - depth_mm > SCRAP_MM)
    proximal = np.flatnonzero(leads_on & (depth_mm >= near) & (depth_mm < far))
    powers = (vessels.measured_radius_mm**MURRAY * step_mm)[proximal]
    at_each_depth = np.bincount(((depth_mm[proximal] - near) / SLAB_MM).astype(int), powers, 1) / SLAB_MM
    return float(np.quantile(at_each_depth, CLEAR_OF_LESIONS) ** (1 / MURRAY))


def _thin_start(vessels: Vessels, forest: Forest, ostium: int, healthy_mm: float) -> tuple[np.ndarray, float]:
    """The nodes before the vessel has its width, and how many radii the first of them lies off the vessel's axis.

    A rim runs off to the wall, whereas an ostial stenosis keeps to the axis.
    """
    below, depth_mm = forest.below(ostium), forest.from_root(step_lengths(vessels.points_mm, forest))
    path = forest.path_to(int((depth_mm * below).argmax()))
    shoulder = int(np.argmax(vessels.measured_radius_mm[path] >= FULL_WIDTH * healthy_mm))
    # Of all branches, since the axis of a left main lies between the LAD and the LCx.
    further = forest.below(path[shoulder]) & (depth_mm - depth_mm[path[shoulder]] <= 3 * healthy_mm)
    tip, near = vessels.points_mm[path[[0, shoulder]]]
    axis = vessels.points_mm[further].mean(axis=0) - near
    off_axis_mm = np.linalg.norm(np.cross(tip - near, axis)) / max(float(np.linalg.norm(axis)), 1e-6)
    return path[:shoulder], float(off_axis_mm / healthy_mm)
