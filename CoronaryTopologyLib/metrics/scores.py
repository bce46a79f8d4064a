"""Every metric that needs no anatomy, for two masks on one grid."""

from dataclasses import asdict, dataclass

import numpy as np

from ..settings import Settings
from ..topology.shape import Shape
from ..topology.skeleton import JunctionStubs
from . import overlap
from .auc import probability_auc
from .branch_match import MIN_BRANCH_VOXELS, branch_recall_and_precision
from .connectedness import Reach, bcs, ber
from .distance import BorderDistances
from .table import METRICS, Metrics

SIZEABLE_PIECE_MM3 = 10.0
WHY_UNDEFINED = {
    "bcs": "the reference has no junction that counts",
    "bcs_precision": "the prediction has no junction that counts",
    "bcr": f"neither skeleton has a branch of {MIN_BRANCH_VOXELS} voxels",
    "bcr_recall": f"the reference has no branch of {MIN_BRANCH_VOXELS} voxels",
    "bcr_precision": f"the prediction has no branch of {MIN_BRANCH_VOXELS} voxels",
    "ber": "the reference's skeleton has no endpoint",
    "cldice": "a mask has no skeleton",
    **dict.fromkeys(("specificity", "auc", "ari"), "the reference has no background"),
    **dict.fromkeys(("precision", "hd95_mm", "hd95_pooled_mm", "assd_mm", "assd_pooled_mm"), "the prediction is empty"),
}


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
    metrics = Metrics(
        bcs=overlap.share(sum(preserved), len(junctions)),
        junctions=len(junctions),
        junctions_preserved=sum(preserved),
        bcs_precision=bcs(reference.skeleton, prediction.skeleton, settings),
        bcr=overlap.harmonic_mean(branch_recall, branch_precision),
        bcr_recall=branch_recall,
        bcr_precision=branch_precision,
        betti0=len(prediction.piece_sizes),
        betti0_reference=len(reference.piece_sizes),
        ber=ber(reach, reference.skeleton, reference.mask.grid),
        dice=overlap.dice(counts),
        cldice=overlap.cldice(prediction, reference),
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
    warnings = [*_undefined(metrics), *_erased_pieces(prediction), *_erased_pieces(reference)]
    return Scores(metrics, junctions, preserved, warnings)


def _undefined(metrics: Metrics) -> list[str]:
    values = asdict(metrics)
    labels_by_reason: dict[str, list[str]] = {}
    for key, reason in WHY_UNDEFINED.items():
        if values[key] is None:
            labels_by_reason.setdefault(reason, []).append(METRICS[key].label)
    return [f"Undefined because {reason}: {'; '.join(labels)}." for reason, labels in labels_by_reason.items()]


def _erased_pieces(shape: Shape) -> list[str]:
    volumes_mm3 = np.delete(shape.piece_sizes, shape.pieces_of(shape.skeleton.voxels)) * shape.mask.grid.voxel_mm3
    erased = volumes_mm3[volumes_mm3 >= SIZEABLE_PIECE_MM3]
    if not erased.size:
        return []
    return [
        f"Thinning leaves no skeleton in {erased.size} of the pieces of {shape.mask.name} ({erased.sum():.0f} mm³ in "
        "all), so BCS, BCR, BER and clDice do not see them. Breaks and flow do."
    ]
