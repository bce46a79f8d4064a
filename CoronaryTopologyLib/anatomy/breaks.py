"""Where a prediction's tree is broken."""

from dataclasses import dataclass

import numpy as np

from ..topology.shape import Shape
from ..volumes.voxels import keys_of
from .findings import Break
from .heart import Anatomy
from .joins import shortcuts

TIP_EROSION_MM = 4.0
"""A vessel that ends less than this much too early is not truncated."""
RESUMES_MM = 2.0
"""The least length of vessel beyond a break that makes it a gap."""
SAME_BREAK_MM = 4.0
LONGEST_OVERRUN_MM = 6.0  # a piece's last face also covers the first nodes beyond it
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
    below_mm = forest.from_tips(tree.step_mm * tree.perfused)
    found_below_mm = forest.from_tips(tree.step_mm * (lost & (coverage.piece >= 0)))
    last_inside = forest.heads(fed & (coverage.distance_mm == 0))
    starts = np.flatnonzero(lost & ((forest.parent < 0) | ~lost[forest.upstream]))

    places: dict[int, list[int]] = {}  # one gap may take both branches of a fork
    for start in sorted(starts.tolist(), key=lambda node: -below_mm[node]):
        runs_beside = tree.depth_mm[start] - tree.depth_mm[last_inside[start]] > LONGEST_OVERRUN_MM
        stop = start if runs_beside else int(last_inside[start])
        points = tree.vessels.points_mm
        same = (place for place in places if np.linalg.norm(points[place] - points[stop]) <= SAME_BREAK_MM)
        places.setdefault(next(same, stop), []).append(start)
    breaks = [
        Break(
            position_ras_mm=tree.position(stop, group[0]),
            kind="gap" if found_below_mm[group].sum() >= RESUMES_MM else "truncated",
            territory=reference.artery(group[0]),
            cut_off_mm=round(float(below_mm[group].sum()), 1),
        )
        for stop, group in places.items()
    ]

    # What lies beyond a gap may still be connected, a long way round through another vessel.
    reached = np.flatnonzero(tree.perfused & ~lost & (forest.parent >= 0))
    for shortcut in shortcuts(tree, np.column_stack([reached, forest.parent[reached]]), prediction.tree):
        node = shortcut.edge[0]
        cut_off_mm = round(float(below_mm[node]), 1)
        breaks.append(
            Break(
                position_ras_mm=tree.position(node), kind="gap", territory=reference.artery(node), cut_off_mm=cut_off_mm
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
                ends_ras_mm=(tree.position(link.source), tree.position(link.target)),
            )
            for link in tree.links
        ]
    )


def _worst_first(breaks: list[Break]) -> tuple[Break, ...]:
    sizeable = [each for each in breaks if each.cut_off_mm >= TIP_EROSION_MM]
    return tuple(sorted(sizeable, key=lambda each: -each.cut_off_mm))
