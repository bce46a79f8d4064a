"""BCS and BER (Owusu-Ansah et al. 2026): whether a skeleton connects what the reference's skeleton connects."""

from dataclasses import dataclass

import numpy as np

from ..settings import Settings
from ..topology.components import label_pieces
from ..topology.skeleton import JunctionStubs, Skeleton
from ..volumes.grid import Grid
from ..volumes.voxels import VoxelSet
from .overlap import share


@dataclass(frozen=True, eq=False)
class Reach:
    """A skeleton dilated δ times, and the labels of its pieces."""

    voxels: VoxelSet
    labels: np.ndarray

    @classmethod
    def of(cls, skeleton: Skeleton, delta: int) -> "Reach":
        # What spills over the grid's edge connects nothing new, so it matters only to sizes.
        voxels = skeleton.voxels.dilated(delta)
        return cls(voxels, label_pieces(voxels))

    def labels_at(self, voxels: VoxelSet) -> np.ndarray:
        """Of those voxels that are reached."""
        at = self.voxels.find(voxels.keys)
        return self.labels[at[at >= 0]]

    def preserves(self, junction: JunctionStubs) -> bool:
        """Whether one piece touches every stub."""
        return bool(set.intersection(*(set(self.labels_at(stub).tolist()) for stub in junction.stubs)))


def bcs(prediction: Skeleton, reference: Skeleton, settings: Settings) -> float | None:
    """Preserved junctions over counted junctions. With the skeletons swapped, it is BCS precision."""
    reach = Reach.of(prediction, settings.delta)
    junctions = reference.junctions(settings.stub_length, settings.min_stub_voxels)
    return share(sum(map(reach.preserves, junctions)), len(junctions))


def ber(reach: Reach, reference: Skeleton, grid: Grid) -> float | None:
    """The share of the reference's endpoints inside the largest piece of the prediction's reach."""
    largest = np.bincount(reach.labels[grid.holds(reach.voxels.indices)], minlength=1).argmax()
    endpoints = reference.endpoints
    return share(int(np.count_nonzero(reach.labels_at(endpoints) == largest)), len(endpoints))
