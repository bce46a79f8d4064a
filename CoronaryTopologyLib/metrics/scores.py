"""Every metric that needs no anatomy, for two masks on one grid."""

from dataclasses import dataclass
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
from .table import Metrics, why_undefined

SIZEABLE_PIECE_MM3 = 10.0


@dataclass(frozen=True, eq=False)
class Scores:
    metrics: Metrics
    junctions: list[JunctionStubs]
    preserved: list[bool]
    warnings: list[str]


def score(prediction: Shape, reference: Shape, settings: Settings) -> Scores:
    counts = overlap.Confusion.of(prediction.mask, reference.mask)
    distances = BorderDistances.of(prediction, reference) if len(prediction.mask.voxels) else None
    reach = Reach.of(prediction.skeleton, settings.delta)
    junctions = reference.skeleton.junctions(settings.stub_length, settings.min_stub_voxels)
    preserved = [reach.preserves(junction) for junction in junctions]
    branch_recall, branch_precision = branch_recall_and_precision(prediction, reference)
    probability = prediction.mask.probability
    values: dict[str, Any] = dict(  # noqa: C408 (these are the keywords of Metrics)
        bcs=overlap.share(sum(preserved), len(junctions)),
        junctions=len(junctions),
        junctions_preserved=sum(preserved),
        bcs_precision=bcs(reference.skeleton, prediction.skeleton, settings),
        bcr=overlap.harmonic_mean(branch_recall, branch_precision),
        bcr_recall=branch_recall,
        bcr_precision=branch_precision,
        betti0=len(prediction.piece_sizes),
        betti0_reference=len(reference.piece_sizes),
        betti0_error=abs(len(prediction.piece_sizes) - len(reference.piece_sizes)),
        betti1_error=abs(betti1(prediction) - betti1(reference)),
        ber=ber(reach, reference.skeleton, reference.mask.grid),
        dice=overlap.dice(counts),
        cldice=overlap.cldice(prediction, reference),
        surface_dice=distances.share_within(settings.surface_tolerance_mm) if distances else 0.0,
        sensitivity=overlap.sensitivity(counts),
        specificity=overlap.specificity(counts),
        precision=overlap.precision(counts),
        f1=overlap.dice(counts),
        rvd=overlap.relative_volume_difference(counts),
        hd95_mm=distances.hd95_mm if distances else None,
        hd95_pooled_mm=distances.hd95_pooled_mm if distances else None,
        assd_mm=distances.assd_mm if distances else None,
        assd_pooled_mm=distances.assd_pooled_mm if distances else None,
        auc=overlap.binary_auc(counts) if probability is None else probability_auc(probability, reference.mask),
        ari=overlap.adjusted_rand_index(counts),
        mi=overlap.mutual_information(counts),
    )
    warnings = [*why_undefined(values), *_erased_pieces(prediction), *_erased_pieces(reference)]
    return Scores(Metrics(**values), junctions, preserved, warnings)


def _erased_pieces(shape: Shape) -> list[str]:
    volumes_mm3 = np.delete(shape.piece_sizes, shape.pieces_of(shape.skeleton.voxels)) * shape.mask.grid.voxel_mm3
    erased = volumes_mm3[volumes_mm3 >= SIZEABLE_PIECE_MM3]
    if not erased.size:
        return []
    return [
        f"Thinning leaves no skeleton in {erased.size} of the pieces of {shape.mask.name} ({erased.sum():.0f} mm³ in "
        "all), so BCS, BCR, BER and clDice do not see them. Breaks and flow do."
    ]
