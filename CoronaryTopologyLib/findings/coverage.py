"""How much of a reference's tree a prediction follows."""

from dataclasses import dataclass

import numpy as np

from ..naming.anatomy import Anatomy
from ..topology.shape import Shape
from ..volumes.voxels import keys_of

WALL_MARGIN_MM = 0.75


@dataclass(frozen=True, eq=False)
class Coverage:
    """How a prediction covers each node of a reference's centreline."""

    reference: Anatomy
    piece: np.ndarray
    """The nearest predicted piece, or -1 if none is in or at the vessel there."""
    distance_mm: np.ndarray
    """To that piece; 0 inside it."""

    @classmethod
    def of(cls, prediction: Shape, reference: Anatomy) -> "Coverage":
        vessels, voxels = reference.tree.vessels, prediction.mask.voxels
        if not len(voxels):
            return cls(reference, np.full(len(vessels), -1), np.full(len(vessels), np.inf))
        distance_mm, nearest = prediction.border_tree.query(vessels.points_mm)
        piece = prediction.pieces[voxels.on_border[nearest]]
        at = voxels.find(keys_of(np.rint(vessels.points_mm / prediction.mask.grid.spacing_mm)))
        distance_mm[at >= 0], piece[at >= 0] = 0, prediction.pieces[at[at >= 0]]
        return cls(reference, np.where(distance_mm <= vessels.radius_mm + WALL_MARGIN_MM, piece, -1), distance_mm)

    def fed(self, prediction: Anatomy, *, bridged: bool) -> np.ndarray:
        """Marks the nodes that lie in a predicted piece which is connected to their own ostium."""
        tree, predicted = self.reference.tree, prediction.tree
        fed = np.zeros(len(self.piece), bool)
        barriers = ("gap",) if bridged else ("gap", "bridge")
        for side, ostium in predicted.ostia.items():
            own = tree.perfused & (tree.root == tree.ostia[side])
            beyond = predicted.marks([link.target for link in predicted.links if link.kind in barriers])
            reached = (predicted.root == ostium) & ~predicted.forest.at_or_below(beyond)
            fed |= self.held_by(set(predicted.vessels.piece[reached].tolist()), own)
        return fed

    def held_by(self, pieces: set[int], among: np.ndarray) -> np.ndarray:
        """Marks the nodes in these pieces. A gap that the reference has too is not the prediction's fault."""
        pieces = pieces - {-1}
        for link in self.reference.tree.links:
            if among[link.target] and self.piece[link.source] in pieces:
                pieces |= {self.piece[link.target]} - {-1}
        return among & np.isin(self.piece, list(pieces))

    def lost(self, fed: np.ndarray) -> np.ndarray:
        """Marks the nodes from which nothing downstream is fed."""
        tree = self.reference.tree
        return tree.perfused & ~tree.forest.from_tips(fed, np.maximum)


def perfused_fraction(coverage: Coverage, prediction: Anatomy) -> float | None:
    tree = coverage.reference.tree
    total_mm = tree.step_mm[tree.perfused].sum()
    lost = coverage.lost(coverage.fed(prediction, bridged=False))
    return float(tree.step_mm[tree.perfused & ~lost].sum() / total_mm) if total_mm else None
