"""A mask's surface, shared out among its centreline's N nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..geometry.smoothing import tangents
from ..topology.shape import Shape

PIECE_SEPARATION_MM = 1e4  # a fourth coordinate, so that no voxel goes to another piece's centreline


@dataclass(frozen=True, eq=False)
class Faces:
    """The F faces between foreground and background."""

    node: np.ndarray
    radial_mm: np.ndarray
    """(3, F): from the line at the node, at right angles to it."""
    flux_mm3: np.ndarray
    """`radial_mm` through the face. By the divergence theorem, sums of it give a section's area and moments."""


@dataclass(frozen=True, eq=False)
class Wall:
    shape: Shape
    points_mm: np.ndarray
    edges: np.ndarray
    piece: np.ndarray

    def nodes_of(self, voxels: np.ndarray) -> np.ndarray:
        """For the voxels at these positions, the nearest node of their piece."""
        shape = self.shape
        points_mm = shape.mask.voxels.indices.take(voxels, axis=0) * shape.mask.grid.spacing_mm
        nodes, pieces = self.node_tree.query(points_mm)[1], shape.pieces.take(voxels)
        if (astray := self.piece.take(nodes) != pieces).any():
            apart = KDTree(np.column_stack([self.points_mm, self.piece * PIECE_SEPARATION_MM]))
            nodes[astray] = apart.query(np.column_stack([points_mm[astray], pieces[astray] * PIECE_SEPARATION_MM]))[1]
        return nodes

    def spread(self, labels: np.ndarray) -> np.ndarray:
        """From nodes to their voxels. One that lies in a row between two border voxels of one label takes that."""
        voxels, on_border = self.shape.mask.voxels, labels[self.node_of_border]
        row_lengths = np.diff(voxels.on_border, append=len(voxels))
        spread = np.repeat(on_border, row_lengths)
        mixed = np.flatnonzero(np.repeat((on_border != np.roll(on_border, -1)) & (row_lengths > 1), row_lengths))
        spread[mixed] = labels[self.nodes_of(mixed)]
        return spread

    @cached_property
    def node_of_border(self) -> np.ndarray:
        return self.nodes_of(self.shape.mask.voxels.on_border)

    @cached_property
    def faces(self) -> Faces:
        voxels, grid = self.shape.mask.voxels, self.shape.mask.grid
        side, voxel = np.nonzero(voxels.exposed.take(voxels.on_border, axis=1))
        node, outward = self.node_of_border.take(voxel), np.hstack([-np.eye(3), np.eye(3)]).take(side, axis=1)
        spacing_mm = grid.spacing_mm[:, None]
        offset = (voxels.border.indices.T.take(voxel, axis=1) + outward / 2) * spacing_mm
        offset -= self.points_mm.T.take(node, axis=1)
        along = tangents(self.points_mm, self.edges).T.take(node, axis=1)
        offset -= np.einsum("xf,xf->f", offset, along) * along
        return Faces(node, offset, np.einsum("xf,xf,x->f", offset, outward, grid.voxel_mm3 / grid.spacing_mm))

    @cached_property
    def node_tree(self) -> KDTree:
        return KDTree(self.points_mm, leafsize=16, balanced_tree=False)
