"""Every metric that needs no anatomy, for two masks on one grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..settings import Settings
from ..topology.shape import Shape
from ..topology.skeleton import JunctionStubs
from . import overlap
from .auc import probability_auc
from .betti import betti1
from .branch_match import branch_recall_and_precision
from .connectedness import Reach, bcs, ber
from .distance import BorderDistances
from .table import METRICS, Metrics, why_undefined

SIZEABLE_PIECE_MM3 = 10.0


@dataclass(frozen=True, eq=False)
class Scores:
    metrics: Metrics
    junctions: list[JunctionStubs]
    preserved: list[bool]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class MaskPair:
    """What several metrics share. Each part is made when the first of them asks."""

    prediction: Shape
    reference: Shape
    settings: Settings

    @cached_property
    def counts(self) -> overlap.Confusion:
        return overlap.Confusion.of(self.prediction.mask, self.reference.mask)

    @cached_property
    def distances(self) -> BorderDistances | None:
        return BorderDistances.of(self.prediction, self.reference) if len(self.prediction.mask.voxels) else None

    @cached_property
    def reach(self) -> Reach:
        return Reach.of(self.prediction.skeleton, self.settings.delta)

    @cached_property
    def junctions(self) -> list[JunctionStubs]:
        return self.reference.skeleton.junctions(self.settings.stub_length, self.settings.min_stub_voxels)

    @cached_property
    def preserved(self) -> list[bool]:
        return [self.reach.preserves(junction) for junction in self.junctions]

    @cached_property
    def branch_shares(self) -> tuple[float | None, float | None]:
        return branch_recall_and_precision(self.prediction, self.reference)

    @property
    def auc(self) -> float | None:
        probability = self.prediction.mask.probability
        return probability_auc(probability, self.reference.mask) if probability else overlap.binary_auc(self.counts)


Formulas = dict[str, Callable[[MaskPair], Any]]
OF_COUNTS: Formulas = {
    "dice": lambda pair: overlap.dice(pair.counts),
    "sensitivity": lambda pair: overlap.sensitivity(pair.counts),
    "specificity": lambda pair: overlap.specificity(pair.counts),
    "precision": lambda pair: overlap.precision(pair.counts),
    "f1": lambda pair: overlap.dice(pair.counts),
    "rvd": lambda pair: overlap.relative_volume_difference(pair.counts),
    "auc": lambda pair: pair.auc,
    "ari": lambda pair: overlap.adjusted_rand_index(pair.counts),
    "mi": lambda pair: overlap.mutual_information(pair.counts),
}
OF_BORDERS_AND_PIECES: Formulas = {
    "betti0": lambda pair: len(pair.prediction.piece_sizes),
    "betti0_reference": lambda pair: len(pair.reference.piece_sizes),
    "betti0_error": lambda pair: abs(len(pair.prediction.piece_sizes) - len(pair.reference.piece_sizes)),
    "betti1_error": lambda pair: abs(betti1(pair.prediction) - betti1(pair.reference)),
    "surface_dice": lambda pair: (
        pair.distances.share_within(pair.settings.surface_tolerance_mm) if pair.distances else 0.0
    ),
    "hd95_mm": lambda pair: pair.distances and pair.distances.hd95_mm,
    "hd95_pooled_mm": lambda pair: pair.distances and pair.distances.hd95_pooled_mm,
    "assd_mm": lambda pair: pair.distances and pair.distances.assd_mm,
    "assd_pooled_mm": lambda pair: pair.distances and pair.distances.assd_pooled_mm,
}
OF_SKELETONS: Formulas = {
    "bcs": lambda pair: overlap.share(sum(pair.preserved), len(pair.junctions)),
    "junctions": lambda pair: len(pair.junctions),
    "junctions_preserved": lambda pair: sum(pair.preserved),
    "bcs_precision": lambda pair: bcs(pair.reference.skeleton, pair.prediction.skeleton, pair.settings),
    "bcr": lambda pair: overlap.harmonic_mean(*pair.branch_shares),
    "bcr_recall": lambda pair: pair.branch_shares[0],
    "bcr_precision": lambda pair: pair.branch_shares[1],
    "ber": lambda pair: ber(pair.reach, pair.reference.skeleton, pair.reference.mask.grid),
    "cldice": lambda pair: overlap.cldice(pair.prediction, pair.reference),
}
FORMULAS = OF_COUNTS | OF_BORDERS_AND_PIECES | OF_SKELETONS


def score(prediction: Shape, reference: Shape, settings: Settings) -> Scores:
    pair = MaskPair(prediction, reference, settings)
    values = {key: FORMULAS[key](pair) for key in METRICS if key in FORMULAS}
    warnings = [*why_undefined(values), *_erased_pieces(prediction), *_erased_pieces(reference)]
    return Scores(Metrics(**values), pair.junctions, pair.preserved, warnings)


def _erased_pieces(shape: Shape) -> list[str]:
    volumes_mm3 = np.delete(shape.piece_sizes, shape.pieces_of(shape.skeleton.voxels)) * shape.mask.grid.voxel_mm3
    erased = volumes_mm3[volumes_mm3 >= SIZEABLE_PIECE_MM3]
    if not erased.size:
        return []
    return [
        f"Thinning leaves no skeleton in {erased.size} of the pieces of {shape.mask.name} ({erased.sum():.0f} mm³ in "
        "all), so BCS, BCR, BER and clDice do not see them. Breaks and flow do."
    ]
