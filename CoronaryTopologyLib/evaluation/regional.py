"""Scores by artery, by branch and by diameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..findings.values import Break
from ..metrics.parts import DIAMETERS_MM, breaks_column, dice_column
from ..names import BRANCHES, BRANCHES_OF
from ..naming.anatomy import Anatomy
from ..settings import ARTERIES
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet

ARTERY_OF_BRANCH = {branch: artery for artery, branches in BRANCHES_OF.items() for branch in branches}
MAIN_BRANCHES = ("LAD", "LCx", "RCA")
LABELS_AGREE = 0.9
"""Other schemes number their labels from 1 too, so ImageCAS-X's are known by putting this share on the right side."""


@dataclass(frozen=True, eq=False)
class Parts:
    """A reference divided by artery, branch and diameter. Each voxel goes to the nearest named centreline node."""

    anatomy: Anatomy
    label_map: LabelMap

    def scores(self, prediction: Mask, breaks: Sequence[Break]) -> dict[str, float]:
        """By their columns in `metrics.parts`, for the parts that the reference has. The masks share one grid."""
        if not len(self._named):
            return {}
        wanted = self.label_map.mask.voxels
        hit = prediction.voxels.contains(wanted.keys)
        stray = self._nodes_of(prediction.voxels - wanted)
        values: dict[str, float] = {}
        for kind, (names, of_voxel, of_node) in self._divisions.items():
            sizes, hits, strays = (_counts(each, len(names)) for each in (of_voxel, of_voxel[hit], of_node[stray]))
            broken = [self.branch_of(each) if kind == "branch" else each.territory for each in breaks]
            for at in np.flatnonzero(sizes).tolist():
                values[dice_column(kind, names[at])] = float(2 * hits[at] / (sizes[at] + hits[at] + strays[at]))
                values[breaks_column(kind, names[at])] = broken.count(names[at])
        diameter_mm = 2 * self.anatomy.tree.vessels.radius_mm[self._nodes]
        for column, (low, high) in DIAMETERS_MM.items():
            if (within := (low <= diameter_mm) & (diameter_mm < high)).any():
                values[column] = float(hit[within].mean())
        return values

    def branch_of(self, found: Break) -> str | None:
        names, _, of_node = self._divisions["branch"]
        vessels = self.anatomy.tree.vessels
        branch = of_node[self._nearest_named(vessels.from_ras(np.array([found.position_ras_mm])))[0]]
        return names[branch] if branch >= 0 else None

    @cached_property
    def own_branches(self) -> np.ndarray | None:
        """For each voxel an index into BRANCHES, if the reference's labels are ImageCAS-X's classes."""
        labels, present, names = self.label_map.labels.astype(int), self.label_map.present, self.label_map.names
        if names:  # a segment's number says nothing
            by_name = {branch.lower(): at for at, branch in enumerate(BRANCHES)}
            found = np.array([by_name.get(names.get(label, "").lower(), -1) for label in present])
            return found[np.searchsorted(present, labels)] if found.min() >= 0 and len(found) > len(ARTERIES) else None
        if present[-1] > len(BRANCHES) or not {BRANCHES.index(each) + 1 for each in MAIN_BRANCHES} <= set(present):
            return None
        right = np.array([ARTERY_OF_BRANCH.get(branch) == "RCA" for branch in BRANCHES])[labels - 1]
        agree = right == (self.anatomy.names[self._nodes] == ARTERIES.index("RCA"))
        return labels - 1 if agree[labels - 1 != BRANCHES.index("other")].mean() >= LABELS_AGREE else None

    @cached_property
    def _divisions(self) -> dict[str, tuple[Sequence[str], np.ndarray, np.ndarray]]:
        """The parts' names; then each reference voxel's part, and each node's, or -1."""
        arteries = self.anatomy.names
        if self.own_branches is None:
            branches = self.anatomy.branches.classes.astype(int) - 1
            return {
                "artery": (ARTERIES, arteries[self._nodes], arteries),
                "branch": (BRANCHES, branches[self._nodes], branches),
            }
        mask, of_voxel = self.label_map.mask, self.own_branches
        voxels = KDTree(mask.voxels.indices * mask.grid.spacing_mm, balanced_tree=False)
        of_node = of_voxel[voxels.query(self.anatomy.tree.vessels.points_mm)[1]]
        artery_of = np.array([ARTERIES.index(ARTERY_OF_BRANCH[b]) if b in ARTERY_OF_BRANCH else -1 for b in BRANCHES])

        def artery(branches: np.ndarray, ours: np.ndarray) -> np.ndarray:
            return np.where(artery_of[branches] >= 0, artery_of[branches], ours)

        return {
            "artery": (ARTERIES, artery(of_voxel, arteries[self._nodes]), artery(of_node, arteries)),
            "branch": (BRANCHES, of_voxel, of_node),
        }

    @cached_property
    def _named(self) -> np.ndarray:
        return np.flatnonzero(self.anatomy.names >= 0)

    @cached_property
    def _named_tree(self) -> KDTree:
        return KDTree(self.anatomy.tree.vessels.points_mm[self._named])

    @cached_property
    def _nodes(self) -> np.ndarray:
        """Of the reference's voxels. Tracing has found most of them already."""
        vessels, voxels = self.anatomy.tree.vessels, self.label_map.mask.voxels
        at = vessels.shape.mask.voxels.find(voxels.keys)
        nodes = vessels.node_of_voxel[at]
        unnamed = (at < 0) | (self.anatomy.names[nodes] < 0)
        nodes[unnamed] = self._nodes_of(voxels[unnamed])
        return nodes

    def _nodes_of(self, voxels: VoxelSet) -> np.ndarray:
        return self._nearest_named(self.anatomy.tree.vessels.shape.in_mm(voxels))

    def _nearest_named(self, points_mm: np.ndarray) -> np.ndarray:
        return self._named[self._named_tree.query(points_mm)[1]]


def _counts(parts: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(parts[parts >= 0], minlength=count)
