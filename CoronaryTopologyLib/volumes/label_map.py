"""A segmentation that keeps its labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from .foreground import find_foreground
from .mask import Mask
from .stored import StoredVolume


@dataclass(frozen=True, eq=False)
class LabelMap:
    """A mask, and a label above zero for each of its voxels. Make one with `read_label_map` or `from_array`."""

    mask: Mask
    labels: np.ndarray
    """(N,), in the order of `mask.voxels`."""
    names: Mapping[int, str] = field(default_factory=dict)
    """Of the labels that have one, as in a .seg.nrrd or a DICOM SEG."""

    @classmethod
    def from_array(
        cls, array: np.ndarray, affine: np.ndarray, *, name: str = "the mask", labels: Collection[int] = ()
    ) -> "LabelMap":
        """As `Mask.from_array`. A probability map gets the label 1."""
        return cls.of(StoredVolume.of_array(np.asarray(array), affine, name, cropped=True), labels)

    @classmethod
    def of(cls, volume: StoredVolume, labels: Collection[int] = ()) -> "LabelMap":
        found = find_foreground(volume, labels)
        return cls(Mask.of(volume, found), found.labels)

    @property
    def present(self) -> list[int]:
        return np.unique(self.labels).tolist()

    def only(self, labels: Collection[int]) -> "LabelMap":
        kept = np.isin(self.labels, list(labels))
        return LabelMap(replace(self.mask, voxels=self.mask.voxels[kept]), self.labels[kept], self.names)

    def spread_to(self, mask: Mask) -> "LabelMap":
        """Each voxel of `mask`, which may lie on any grid, takes the label nearest to it in space."""
        if len(self.present) <= 1:
            return LabelMap(
                mask, np.full(len(mask.voxels), max(self.present, default=1), self.labels.dtype), self.names
            )
        own = KDTree(self.mask.grid.to_ras(self.mask.voxels.indices), balanced_tree=False)
        return LabelMap(mask, self.labels[own.query(mask.grid.to_ras(mask.voxels.indices))[1]], self.names)

    def to_stored_array(self) -> np.ndarray:
        """The whole of `mask.stored`, in the smallest type that holds the labels."""
        stored = self.mask.stored
        indices = stored.indices_from_las(self.mask.voxels.indices)
        inside = stored.holds(indices)
        array = np.zeros(stored.shape, np.min_scalar_type(int(self.labels.max(initial=1))), order="F")
        array[tuple(indices[inside].T)] = self.labels[inside]
        return array
