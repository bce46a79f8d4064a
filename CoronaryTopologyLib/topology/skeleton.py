"""A voxel skeleton's endpoints, junctions and branches, as the paper defines them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ..volumes.voxels import VoxelSet
from .components import label_pieces, split_by
from .neighbours import links, neighbour_table


@dataclass(frozen=True, eq=False)
class JunctionStubs:
    centre: np.ndarray
    """(3,): the centroid of the junction's voxels, as a fractional index."""
    stubs: tuple[VoxelSet, ...]
    branches: tuple[VoxelSet, ...]
    """The whole branch that each stub begins."""


@dataclass(frozen=True, eq=False)
class Skeleton:
    voxels: VoxelSet

    @cached_property
    def _neighbours(self) -> np.ndarray:
        return neighbour_table(self.voxels)

    @cached_property
    def _degrees(self) -> np.ndarray:
        return np.count_nonzero(self._neighbours >= 0, axis=1)

    @cached_property
    def _labels(self) -> np.ndarray:
        """(N,): a junction voxel's junction, and any other voxel's branch."""
        labels = np.empty(len(self.voxels), int)
        for part in (self._degrees >= 3, self._degrees < 3):
            labels[part] = label_pieces(self.voxels[part])
        return labels

    @property
    def endpoints(self) -> VoxelSet:
        return self.voxels[self._degrees == 1]

    @cached_property
    def branches(self) -> list[VoxelSet]:
        """The pieces left when every voxel with three or more neighbours is removed."""
        in_branch = self._degrees < 3
        return split_by(self.voxels[in_branch], self._labels[in_branch])

    def junctions(self, stub_length: float, min_stub_voxels: int) -> list[JunctionStubs]:
        """The junctions that BCS counts: those with two stubs of at least `min_stub_voxels`."""
        in_junction, labels = self._degrees >= 3, self._labels
        clusters = split_by(self.voxels[in_junction], labels[in_junction])
        pairs = links(self._neighbours)
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        touching = defaultdict(set)
        for cluster, branch in labels[pairs[in_junction[pairs[:, 0]] & ~in_junction[pairs[:, 1]]]].tolist():
            touching[cluster].add(branch)
        counted = []
        for cluster in sorted(touching):
            centre = clusters[cluster].indices.mean(axis=0)
            branches = [self.branches[branch] for branch in sorted(touching[cluster])]
            stubs = [branch[_within(branch, centre, stub_length)] for branch in branches]
            if sum(len(stub) >= min_stub_voxels for stub in stubs) >= 2:
                counted.append(JunctionStubs(centre, tuple(compress(stubs, stubs)), tuple(compress(branches, stubs))))
        return counted


def _within(voxels: VoxelSet, centre: np.ndarray, distance: float) -> np.ndarray:
    # The margin keeps a voxel at exactly that distance in, wherever in the grid the junction lies.
    return np.linalg.norm(voxels.indices - centre, axis=1) <= distance + 1e-9
