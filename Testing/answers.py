"""A mask's anatomy, scored against known answers."""

from dataclasses import dataclass

import numpy as np

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.findings.breaks import suspect_breaks


@dataclass(frozen=True)
class Score:
    ostium_error_mm: float
    artery_share: float
    gaps: int
    class_share: float | None
    dominance: str | None

    @property
    def is_right(self):
        return self.ostium_error_mm <= 6 and self.artery_share >= 0.95 and not self.gaps


def traced(mask, **settings):
    return TracedMask(mask).anatomy(Settings(**settings))


def nodes_of(anatomy, mask):
    """For each voxel its node; for one that was taken off with the aorta, the nearest."""
    vessels = anatomy.tree.vessels
    at = vessels.shape.mask.voxels.find(mask.voxels.keys)
    nodes = vessels.node_of_voxel[at]
    nodes[at < 0] = vessels.node_tree.query(vessels.shape.in_mm(mask.voxels[at < 0]))[1]
    return nodes


def ostium_error_mm(anatomy, expected):
    tree = anatomy.tree
    if tree.ostia.keys() != expected.keys():
        return np.inf
    return max(np.linalg.norm(np.subtract(tree.position(node), expected[side])) for side, node in tree.ostia.items())


def score(given, ostia_ras_mm, artery_labels, branch_labels=None):
    """The labels have an entry for each voxel. The aorta is not scored, nor the artery of a ramus."""
    given = given if isinstance(given, TracedMask) else TracedMask(given)
    mask, anatomy = given.mask, given.anatomy(Settings())
    arteries = anatomy.names[nodes_of(anatomy, mask)] + 1
    class_share = None
    if branch_labels is not None:
        written = anatomy.branches.label_map(mask)
        classes = np.append(written.labels, 0)[written.mask.voxels.find(mask.voxels.keys)]
        class_share = float((classes == branch_labels)[branch_labels > 0].mean())
    return Score(
        ostium_error_mm=float(ostium_error_mm(anatomy, ostia_ras_mm)),
        artery_share=float((arteries == artery_labels)[np.isin(artery_labels, (1, 2, 3, 4))].mean()),
        gaps=len(suspect_breaks(anatomy)),
        class_share=class_share,
        dominance=anatomy.branches.dominance,
    )
