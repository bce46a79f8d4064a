"""A mask's centreline in mm, with radii, before it has ostia or names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..geometry.lengths import edge_lengths
from ..geometry.smoothing import Blur, smooth_line
from ..topology.neighbours import links, neighbour_table
from ..topology.shape import Shape
from ..topology.thinning import thin
from ..volumes.voxels import STRIDES, VoxelSet
from .pruning import open_loops, prune_spurs, tip_runs, trim_tips, without_pointed_ends
from .sections import elongations, radii_mm
from .wall import Wall

CALIBRE_SIGMA_MM = 5.0
WIDE_POWER = 4
LONGEST_POINT_MM, POINT = 15.0, 0.5  # a tip under this share of the vessel's radius is a point
TIP_OFFSET = 0.75  # how many sigmas a tip lies from the running mean of its line
BALL_VOXELS = 1.8
WORTH_A_NOTE_ML = 0.05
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
    measured_radius_mm: np.ndarray
    """Before pointed ends were widened."""
    piece: np.ndarray
    wall: Wall
    on_aorta: tuple[int, ...] = ()
    """The nodes at which an aorta was taken off the mask."""
    aorta: VoxelSet = NO_VOXELS
    scraps: VoxelSet = NO_VOXELS
    """The part of `aorta` that was taken for it only because it lay at a likely ostium."""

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
        return (note,) if self.aorta_ml >= WORTH_A_NOTE_ML else ()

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
    def _running_means(self) -> np.ndarray:
        columns = np.column_stack([self.radius_mm, self.radius_mm**WIDE_POWER, self.points_mm])
        return Blur(self.points_mm, self.edges, CALIBRE_SIGMA_MM)(columns)

    @property
    def local_calibre_mm(self) -> np.ndarray:
        """The mean radius around each node; steadier than the radius at a tip."""
        return self._running_means[:, 0]

    @cached_property
    def wide_calibre_mm(self) -> np.ndarray:
        """A mean that leans to the widest, so that a stenosis hardly lowers it."""
        return self._running_means[:, 1].clip(min=1e-9) ** (1 / WIDE_POWER)

    @cached_property
    def end_calibre_mm(self) -> np.ndarray:
        """The wide calibre; but a tip that a long lesion has drawn out to a point has that of the vessel behind it."""
        calibre_mm = self.wide_calibre_mm.copy()
        for run in tip_runs(self.points_mm, self.edges, LONGEST_POINT_MM):
            behind_mm = np.quantile(self.radius_mm[run], 0.7)
            if self.measured_radius_mm[run[0]] < POINT * behind_mm:
                calibre_mm[run[0]] = max(calibre_mm[run[0]], behind_mm)
        return calibre_mm

    @cached_property
    def endness(self) -> np.ndarray:
        """1 at a tip, less the wider an elbow opens, and 0 on a straight line."""
        bend = np.linalg.norm(self.points_mm - self._running_means[:, 2:], axis=1) / (TIP_OFFSET * CALIBRE_SIGMA_MM)
        return np.where(self.degree <= 1, 1, bend.clip(max=1))

    @cached_property
    def elongation(self) -> np.ndarray:
        return elongations(self.wall)

    @cached_property
    def piece_length_mm(self) -> np.ndarray:
        lengths = edge_lengths(self.points_mm, self.edges)
        return np.bincount(self.piece[self.edges[:, 0]], lengths, len(self.shape.piece_sizes))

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
    return Vessels(
        solid, points, edges, cut_edges, without_pointed_ends(radius_mm, points, edges), radius_mm, piece, wall
    )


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
