"""A mask's centreline in mm, with radii, before it has ostia or names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..topology.components import fill_cavities
from ..topology.neighbours import links, neighbour_table
from ..topology.shape import Shape
from ..topology.thinning import thin
from .lengths import edge_lengths
from .pruning import open_loops, prune_spurs, trim_tips, without_pointed_ends
from .sections import Sections
from .smoothing import averaged, smooth_line

CALIBRE_SIGMA_MM = 5.0
WORTH_A_NOTE_ML = 0.05
PIECE_SEPARATION_MM = 1e4  # a fourth coordinate, so that no voxel goes to another piece's centreline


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
    node_of_voxel: np.ndarray
    """For each voxel of `shape`, the nearest node of its piece."""
    on_aorta: tuple[int, ...] = ()
    """The nodes at which an aorta was taken off the mask."""
    aorta_ml: float = 0.0

    def __len__(self) -> int:
        return len(self.points_mm)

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

    @cached_property
    def node_tree(self) -> KDTree:
        return KDTree(self.points_mm)

    @cached_property
    def degree(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self))

    @cached_property
    def local_calibre_mm(self) -> np.ndarray:
        """The mean radius around each node; steadier than the radius at a tip."""
        return averaged(self.radius_mm, self.points_mm, self.edges, CALIBRE_SIGMA_MM)

    @cached_property
    def elongation(self) -> np.ndarray:
        return Sections(self.shape, self.points_mm, self.edges, self.node_of_voxel).elongation()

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
    filled = fill_cavities(shape.mask.voxels)
    solid = shape if len(filled) == len(shape.mask.voxels) else Shape(replace(shape.mask, voxels=filled))
    skeleton = thin(filled, keep_topology=True)
    points, piece = solid.in_mm(skeleton), solid.pieces_of(skeleton)
    inscribed_mm = _inscribed_radius(solid, points)

    edges, cut_edges = open_loops(points, links(neighbour_table(skeleton)), inscribed_mm)
    for simplify in (prune_spurs, trim_tips):
        kept, renumbered = np.unique(simplify(points, edges, inscribed_mm), return_inverse=True)
        edges, cut_edges = (pairs[pairs[:, 0] != pairs[:, 1]] for pairs in (renumbered[edges], renumbered[cut_edges]))
        points, piece, inscribed_mm = points[kept], piece[kept], inscribed_mm[kept]

    points = smooth_line(points, edges)
    nodes = KDTree(np.column_stack([points, piece * PIECE_SEPARATION_MM]))
    node_of_voxel = nodes.query(np.column_stack([solid.in_mm(filled), solid.pieces * PIECE_SEPARATION_MM]))[1]
    # In a blob the wall says little, but no vessel is thinner than half a voxel, or than a ball that surely fits in it.
    spacing_mm = solid.mask.grid.spacing_mm
    fits_mm = (_inscribed_radius(solid, points) - np.linalg.norm(spacing_mm) / 2).clip(min=spacing_mm.min() / 2)
    radius_mm = np.maximum(Sections(solid, points, edges, node_of_voxel).radius_mm(), fits_mm)
    return Vessels(
        solid, points, edges, cut_edges, without_pointed_ends(radius_mm, points, edges), radius_mm, piece, node_of_voxel
    )


def _inscribed_radius(shape: Shape, points: np.ndarray) -> np.ndarray:
    return shape.border_tree.query(points)[0] + shape.mask.grid.spacing_mm.min() / 2
