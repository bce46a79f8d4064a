"""Where a prediction's tree is broken."""

from dataclasses import dataclass

import numpy as np

from ..topology.shape import Shape
from ..volumes.voxels import keys_of
from .findings import Break
from .heart import Anatomy

TIP_EROSION_MM = 5.0
"""A vessel that ends less than this much too early is not truncated."""
RESUMES_MM = 2.0
"""The least length of vessel beyond a break that makes it a gap."""
SAME_BREAK_MM = 4.0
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
        piece = prediction.pieces_of(voxels.border)[nearest]
        at = voxels.find(keys_of(np.rint(vessels.points_mm / prediction.mask.grid.spacing_mm)))
        distance_mm[at >= 0], piece[at >= 0] = 0, prediction.pieces[at[at >= 0]]
        return cls(reference, np.where(distance_mm <= vessels.radius_mm + WALL_MARGIN_MM, piece, -1), distance_mm)

    def fed(self, prediction: Anatomy, *, bridged: bool) -> np.ndarray:
        """Marks the nodes that lie in a predicted piece which is connected to their own ostium."""
        tree, predicted = self.reference.tree, prediction.tree
        fed = np.zeros(len(self.piece), bool)
        for side, ostium in predicted.ostia.items():
            own = tree.perfused & (tree.root == tree.ostia[side])
            pieces = {predicted.vessels.piece[ostium]}
            if bridged:
                pieces.update(predicted.vessels.piece[predicted.perfused & (predicted.root == ostium)])
            for link in tree.links:  # a gap that the reference has too is not the prediction's fault
                if own[link.target] and self.piece[link.source] in pieces - {-1}:
                    pieces.add(self.piece[link.target])
            fed |= own & np.isin(self.piece, list(pieces - {-1}))
        return fed

    def lost(self, fed: np.ndarray) -> np.ndarray:
        """Marks the nodes from which nothing downstream is fed."""
        tree = self.reference.tree
        return tree.perfused & ~tree.forest.from_tips(fed, max)


def perfused_fraction(coverage: Coverage, prediction: Anatomy) -> float | None:
    tree = coverage.reference.tree
    total_mm = tree.step_mm[tree.perfused].sum()
    lost = coverage.lost(coverage.fed(prediction, bridged=False))
    return float(tree.step_mm[tree.perfused & ~lost].sum() / total_mm) if total_mm else None


def find_breaks(coverage: Coverage, prediction: Anatomy) -> tuple[Break, ...]:
    """Each place where the piece connected to an ostium stops following the reference, worst first."""
    reference = coverage.reference
    tree, forest = reference.tree, reference.tree.forest
    fed = coverage.fed(prediction, bridged=False)
    lost = coverage.lost(fed)
    # A stretch may also be missing while what lies below it is fed another way round.
    astray = tree.perfused & ~fed
    starts = astray & ((forest.parent < 0) | fed[forest.upstream])
    stretch = forest.heads(starts)
    last_inside = forest.heads(fed & (coverage.distance_mm == 0))
    places: dict[int, list[int]] = {}
    for start in sorted(np.flatnonzero(starts), key=lambda node: tree.depth_mm[node]):
        stop = int(last_inside[start])
        if tree.depth_mm[start] - tree.depth_mm[stop] > TIP_EROSION_MM:  # it ran beside the centreline
            stop = int(start)
        places.setdefault(_same_place(reference, stop, places), []).append(int(start))

    breaks = []
    for stop, group in places.items():
        missing = astray & np.isin(stretch, group)
        # The prediction's last face also covers the first nodes beyond it.
        overrun_mm = max(tree.depth_mm[forest.upstream[group]].min() - tree.depth_mm[stop], 0)
        cut_off_mm = tree.step_mm[missing].sum() + overrun_mm
        resumes = tree.step_mm[missing & (coverage.piece >= 0)].sum() >= RESUMES_MM
        rejoins = (missing & ~lost).any()
        if cut_off_mm >= TIP_EROSION_MM:
            breaks.append(
                Break(
                    position_ras_mm=tree.position(stop, group[0]),
                    kind="gap" if resumes or rejoins else "truncated",
                    territory=reference.artery(_heaviest(reference, group)),
                    cut_off_mm=round(float(cut_off_mm), 1),
                )
            )
    return _worst_first(breaks)


def suspect_breaks(anatomy: Anatomy) -> tuple[Break, ...]:
    """With no reference: each gap across which a loose piece continues the tree, worst first."""
    tree = anatomy.tree
    below_mm = tree.forest.from_tips(tree.step_mm) - tree.step_mm
    return _worst_first(
        [
            Break(
                position_ras_mm=tree.position(link.source, link.target),
                kind="suspected",
                territory=anatomy.artery(link.target),
                cut_off_mm=round(float(below_mm[link.target]), 1),
            )
            for link in tree.links
            if below_mm[link.target] >= TIP_EROSION_MM
        ]
    )


def _same_place(reference: Anatomy, node: int, places: dict[int, list[int]]) -> int:
    """An earlier place that is this one too, as when one gap takes both branches of a fork; or else `node`."""
    points = reference.tree.vessels.points_mm
    return next((place for place in places if np.linalg.norm(points[place] - points[node]) <= SAME_BREAK_MM), node)


def _heaviest(reference: Anatomy, nodes: list[int]) -> int:
    tree = reference.tree
    return nodes[tree.forest.from_tips(tree.step_mm)[nodes].argmax()] if len(nodes) > 1 else nodes[0]


def _worst_first(breaks: list[Break]) -> tuple[Break, ...]:
    return tuple(sorted(breaks, key=lambda each: -each.cut_off_mm))
