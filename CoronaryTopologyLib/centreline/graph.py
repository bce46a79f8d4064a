"""A mask's centreline in mm, with radii, before it has ostia or names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lengths import edge_lengths, settled
from ..geometry.lines import unit
from ..geometry.smoothing import Blur, smooth_line
from ..settings import Position
from ..topology.neighbours import links, neighbour_table
from ..topology.shape import Shape
from ..topology.thinning import thin
from ..volumes.voxels import FACE_STEPS, STRIDES, VoxelSet
from .pruning import open_loops, prune_spurs, trim_tips, without_pointed_ends
from .sections import elongations, radii_mm
from .wall import Wall

CALIBRE_SIGMA_MM = 5.0
HEADING_SIGMA_MM = 2.0
BALL_VOXELS = 1.8
OSTIUM_REACH_MM = 6.0
"""A mask that comes within this distance of a place that a user gives is taken to be meant."""
SPECK_MM3 = 8.0
SHORTEST_PIECE_MM = 4.0  # of one that is a vessel
MOST_PIECES, MOST_MM = 150, 5_000  # of such pieces, and of their centreline
NO_VOXELS = VoxelSet.of([])


@dataclass(frozen=True, eq=False)
class Vessels:
    """N centreline nodes, joined by E edges into one tree for each piece of the mask."""

    shape: Shape
    """The mask with its cavities filled."""
    points_mm: np.ndarray
    """(N, 3), in grid mm."""
    edges: np.ndarray
    """(E, 2)."""
    cut_edges: np.ndarray
    """(L, 2): the links that were cut to open loops."""
    radius_mm: np.ndarray
    """Measured once. Only a pointed end, which says nothing of its vessel, has the width that lies behind it."""
    piece: np.ndarray
    wall: Wall
    aorta: VoxelSet = NO_VOXELS
    """What was taken off the mask before it was traced."""

    def __len__(self) -> int:
        return len(self.points_mm)

    @property
    def aorta_ml(self) -> float:
        return len(self.aorta) * self.shape.mask.grid.voxel_mm3 / 1000

    @property
    def notes(self) -> tuple[str, ...]:
        note = (
            f"{self.shape.mask.name} seems to hold {self.aorta_ml:.2f} mL of aorta or of a chamber. "
            "It is left out of the anatomy and the flow; the metrics score the mask as given."
        )
        return (note,) if len(self.aorta) else ()

    @cached_property
    def points_ras_mm(self) -> np.ndarray:
        return self.to_ras(self.points_mm)

    @property
    def node_tree(self) -> KDTree:
        return self.wall.node_tree

    @cached_property
    def degree(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self))

    @cached_property
    def node_of_voxel(self) -> np.ndarray:
        """For each voxel of `shape`, the nearest node of its piece."""
        return self.wall.nodes_of(np.arange(len(self.shape.mask.voxels)))

    @cached_property
    def on_aorta(self) -> np.ndarray:
        """Marks the nodes whose wall is partly the face that taking off the aorta has left."""
        if not len(self.aorta):
            return np.zeros(len(self), bool)
        is_cut = self.aorta.contains(self.shape.mask.voxels.border.keys[:, None] + FACE_STEPS).any(axis=1)
        return np.bincount(self.wall.node_of_border, is_cut, len(self)) > 0

    @cached_property
    def _running_means(self) -> np.ndarray:
        columns = np.column_stack([self.radius_mm, self.radius_mm**4, self.points_mm])
        return Blur(self.points_mm, self.edges, CALIBRE_SIGMA_MM)(columns)

    @cached_property
    def far_outwards(self) -> np.ndarray:
        """(N, 3): as `heading` times `endness`, but over more of the vessel, which shows the point of a wide fork."""
        return (self.points_mm - self._running_means[:, 2:]) / (0.75 * CALIBRE_SIGMA_MM)

    @property
    def local_calibre_mm(self) -> np.ndarray:
        """The mean radius around each node; steadier than the radius at a tip."""
        return self._running_means[:, 0]

    @cached_property
    def wide_calibre_mm(self) -> np.ndarray:
        """A mean that leans to the widest, so that a stenosis hardly lowers it."""
        return self._running_means[:, 1].clip(min=1e-9) ** 0.25

    @cached_property
    def _outwards(self) -> np.ndarray:
        """From the running mean of the line to each node. A tip lies 0.75 sigmas out, and so has length 1."""
        mean_mm = Blur(self.points_mm, self.edges, HEADING_SIGMA_MM)(self.points_mm)
        return (self.points_mm - mean_mm) / (0.75 * HEADING_SIGMA_MM)

    @cached_property
    def heading(self) -> np.ndarray:
        """(N, 3): the unit vector in which a tip points, or the outside of a bend."""
        return unit(self._outwards)

    @cached_property
    def endness(self) -> np.ndarray:
        """1 at a tip, less the wider an elbow opens, and 0 on a straight line."""
        return np.where(self.degree <= 1, 1, settled(np.linalg.norm(self._outwards, axis=1)).clip(max=1))

    @cached_property
    def ends(self) -> np.ndarray:
        """Where a vessel may start or stop: tips, forks and elbows. One that starts at a fork leaves no tip."""
        sharpest = self.endness >= 0.15
        for one, other in (self.edges.T, self.edges.T[::-1]):
            sharpest[one[self.endness[one] < self.endness[other]]] = False
        return np.flatnonzero(((self.degree != 2) | sharpest) & ~self.is_speck[self.piece])

    @cached_property
    def is_speck(self) -> np.ndarray:
        """For each piece."""
        return self.piece_volume_mm3 < SPECK_MM3

    @cached_property
    def is_vessel(self) -> np.ndarray:
        """For each node. A wide piece must be longer, unless it is too large for a speck or two."""
        is_long = self.piece_length_mm[self.piece] >= np.maximum(SHORTEST_PIECE_MM, 3 * self.wide_calibre_mm)
        return is_long | (self.piece_volume_mm3[self.piece] > 4 * SPECK_MM3)

    @cached_property
    def piece_volume_mm3(self) -> np.ndarray:
        return self.shape.piece_sizes * self.shape.mask.grid.voxel_mm3

    @cached_property
    def elongation(self) -> np.ndarray:
        return elongations(self.wall)

    @cached_property
    def piece_length_mm(self) -> np.ndarray:
        lengths = edge_lengths(self.points_mm, self.edges)
        return np.bincount(self.piece[self.edges[:, 0]], lengths, len(self.shape.piece_sizes))

    @property
    def is_noise(self) -> bool:
        long = self.piece_length_mm >= SHORTEST_PIECE_MM
        mostly_specks = len(long) > MOST_PIECES and self.piece_volume_mm3 @ long < self.piece_volume_mm3 @ ~long
        return bool(mostly_specks or long.sum() > MOST_PIECES or self.piece_length_mm @ long > MOST_MM)

    def node_at(self, position_ras_mm: Position | np.ndarray) -> int | None:
        """The nearest node of the nearest piece, if that is in reach; or on the aorta, of the nearest that left it."""
        shape, point = self.shape, self.from_ras(np.asarray(position_ras_mm))
        voxels, spacing_mm = shape.mask.voxels, shape.mask.grid.spacing_mm
        slab = np.flatnonzero(np.abs(voxels.indices[:, 0] * spacing_mm[0] - point[0]) <= OSTIUM_REACH_MM)
        away_mm, pieces = np.linalg.norm(shape.in_mm(voxels[slab]) - point, axis=1), shape.pieces[slab]
        if (near := np.flatnonzero(away_mm <= OSTIUM_REACH_MM)).size:
            among = self.piece == pieces[near[np.lexsort((away_mm[near], self.is_speck[pieces[near]]))[0]]]
        else:
            among = self.on_aorta & (np.linalg.norm(self.points_mm - point, axis=1) <= 2.5 * OSTIUM_REACH_MM)
        nodes = np.flatnonzero(among)
        return int(nodes[np.linalg.norm(self.points_mm[nodes] - point, axis=1).argmin()]) if nodes.size else None

    def to_ras(self, points_mm: np.ndarray) -> np.ndarray:
        grid = self.shape.mask.grid
        return grid.to_ras(points_mm / grid.spacing_mm)

    def from_ras(self, ras_mm: np.ndarray) -> np.ndarray:
        grid = self.shape.mask.grid
        return grid.to_index(ras_mm) * grid.spacing_mm


def trace_vessels(shape: Shape) -> Vessels:
    filled = shape.filled
    solid = shape if len(filled) == len(shape.mask.voxels) else Shape(replace(shape.mask, voxels=filled))
    skeleton = thin(filled, keep_topology=True)
    points, piece = solid.in_mm(skeleton), solid.pieces_of(skeleton)
    inscribed_mm = _inscribed_radius(solid, points)

    edges, cut_edges = open_loops(points, links(neighbour_table(skeleton)), _thickness(solid, skeleton, inscribed_mm))
    for simplify in (prune_spurs, trim_tips):
        kept, renumbered = np.unique(simplify(points, edges, inscribed_mm), return_inverse=True)
        edges, cut_edges = (pairs[pairs[:, 0] != pairs[:, 1]] for pairs in (renumbered[edges], renumbered[cut_edges]))
        points, piece, inscribed_mm = points[kept], piece[kept], inscribed_mm[kept]

    points = smooth_line(points, edges)
    wall = Wall(solid, points, edges, piece)
    # In a blob the wall says little, but no vessel is thinner than half a voxel, or than a ball that surely fits in it.
    spacing_mm = solid.mask.grid.spacing_mm
    fits_mm = (_inscribed_radius(solid, points) - np.linalg.norm(spacing_mm) / 2).clip(min=spacing_mm.min() / 2)
    radius_mm = np.maximum(radii_mm(wall), fits_mm)
    return Vessels(solid, points, edges, cut_edges, without_pointed_ends(radius_mm, points, edges), piece, wall)


def _inscribed_radius(shape: Shape, points: np.ndarray) -> np.ndarray:
    return shape.border_tree.query(points)[0] + shape.mask.grid.spacing_mm.min() / 2


def _thickness(shape: Shape, skeleton: VoxelSet, inscribed_mm: np.ndarray) -> np.ndarray:
    """The mask's voxels round each node; the inscribed radius only breaks ties.

    Beside a pinhole in a fork's crotch, that radius is as small in the vessel as in the web that closes the loop.
    """
    spacing_mm, offsets = shape.mask.grid.spacing_mm, np.indices((7, 7, 7)).reshape(3, -1).T - 3
    ball = offsets[np.linalg.norm(offsets * spacing_mm, axis=1) <= BALL_VOXELS * np.cbrt(spacing_mm.prod())]
    around = sum(shape.mask.voxels.contains(skeleton.keys + step).astype(int) for step in ball @ STRIDES)
    return around + inscribed_mm / (1 + inscribed_mm)
