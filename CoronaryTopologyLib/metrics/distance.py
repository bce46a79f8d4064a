"""Distances between two masks' borders, in mm. Tools define HD95 and ASSD in two ways each, so both are here."""

from dataclasses import dataclass

import numpy as np

from ..topology.neighbours import OFFSETS
from ..topology.shape import Shape
from ..volumes.voxels import STRIDES

NEXT_DOOR = 1.5  # voxels; it must be under 2


@dataclass(frozen=True, eq=False)
class BorderDistances:
    """From each border voxel of one mask to the nearest of the other. Neither mask may be empty."""

    from_prediction: np.ndarray
    from_reference: np.ndarray

    @classmethod
    def of(cls, prediction: Shape, reference: Shape) -> "BorderDistances":
        return cls(_directed(prediction, reference), _directed(reference, prediction))

    @property
    def hd95_mm(self) -> float:
        return float(max(np.percentile(self.from_prediction, 95), np.percentile(self.from_reference, 95)))

    @property
    def hd95_pooled_mm(self) -> float:
        return float(np.percentile(np.concatenate([self.from_prediction, self.from_reference]), 95))

    @property
    def assd_mm(self) -> float:
        return float(self.from_prediction.mean() + self.from_reference.mean()) / 2

    @property
    def assd_pooled_mm(self) -> float:
        return float(np.concatenate([self.from_prediction, self.from_reference]).mean())

    def share_within(self, tolerance_mm: float) -> float:
        """Surface Dice, by border voxels as in MONAI. A header's rounding cannot push a voxel over the tolerance."""
        both = np.concatenate([self.from_prediction, self.from_reference])
        return float(np.mean(both <= tolerance_mm * (1 + 1e-6)))


def _directed(source: Shape, target: Shape) -> np.ndarray:
    border, spacing_mm = source.mask.voxels.border, source.mask.grid.spacing_mm
    distances, left = np.zeros(len(border)), np.arange(len(border))
    # Most voxels have a match next door, which a lookup finds sooner than a search. Nothing else is as near as these.
    lengths = np.linalg.norm(OFFSETS * spacing_mm, axis=1)
    for offset in np.argsort(lengths)[: np.count_nonzero(lengths <= NEXT_DOOR * spacing_mm.min())]:
        found = target.mask.voxels.border.contains(border.keys.take(left) + OFFSETS[offset] @ STRIDES)
        distances[left[found]], left = lengths[offset], left[~found]
    distances[left] = target.border_tree.query(source.in_mm(border[left]))[0]
    return distances
