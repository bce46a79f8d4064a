"""What every metric needs of a mask, each made once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet
from .components import fill_cavities, label_pieces
from .skeleton import Skeleton
from .thinning import thin


@dataclass(frozen=True, eq=False)
class Shape:
    """Lengths are measured in grid mm, which are indices times spacing: no shift or turn of a case can alter them."""

    mask: Mask

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton(thin(self.mask.voxels))

    @cached_property
    def pieces(self) -> np.ndarray:
        """(N,): each voxel's 26-connected piece."""
        return label_pieces(self.mask.voxels)

    @cached_property
    def piece_sizes(self) -> np.ndarray:
        return np.bincount(self.pieces)

    @cached_property
    def filled(self) -> VoxelSet:
        """With its cavities."""
        return fill_cavities(self.mask.voxels)

    @cached_property
    def border_tree(self) -> KDTree:
        return KDTree(self.in_mm(self.mask.voxels.border), leafsize=32, balanced_tree=False)

    def in_mm(self, voxels: VoxelSet) -> np.ndarray:
        return voxels.indices * self.mask.grid.spacing_mm

    def pieces_of(self, voxels: VoxelSet) -> np.ndarray:
        """The piece of each of these foreground voxels."""
        return self.pieces[self.mask.voxels.find(voxels.keys)]
