"""Every metric: its key, label, unit, direction and meaning. Tables, tooltips and reports all read this."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

Better = Literal["higher", "lower"] | None


@dataclass(frozen=True)
class MetricInfo:
    label: str
    unit: str
    better: Better
    meaning: str


def _metric(label: str, better: Better, meaning: str, unit: str = "") -> Any:
    return field(default=None, metadata={"info": MetricInfo(label, unit, better, meaning)})


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """The scores of one prediction. One that is undefined, or needs a missing reference, is None."""

    bcs: float | None = _metric("BCS", "higher", "Share of the reference's junctions that stay connected.")
    junctions: int | None = _metric("Junctions", None, "Junctions of the reference that BCS counts.")
    junctions_preserved: int | None = _metric("Junctions preserved", "higher", "Counted junctions that stay connected.")
    bcs_precision: float | None = _metric(
        "BCS precision", "higher", "Share of the prediction's junctions that the reference connects too."
    )
    perfused_fraction: float | None = _metric(
        "Perfused fraction", "higher", "Share of the reference's centreline that is still connected to its ostium."
    )
    bcr: float | None = _metric("BCR", "higher", "Harmonic mean of branch recall and branch precision.")
    bcr_recall: float | None = _metric("Branch recall", "higher", "Share of reference branches matched within 3 mm.")
    bcr_precision: float | None = _metric(
        "Branch precision", "higher", "Share of predicted branches matched within 3 mm."
    )
    betti0: int | None = _metric("β0", "lower", "Separate pieces of the prediction. Two intact coronary trees give 2.")
    betti0_reference: int | None = _metric("β0 of the reference", None, "Separate pieces of the reference.")
    ber: float | None = _metric(
        "BER",
        "higher",
        "Share of reference endpoints that the largest predicted piece reaches. "
        "With two trees, a perfect prediction scores about 0.5.",
    )
    dice: float | None = _metric("Dice", "higher", "Overlap of the two masks. It barely notices a cut.")
    cldice: float | None = _metric("clDice", "higher", "How much of each skeleton lies inside the other mask.")
    sensitivity: float | None = _metric("Sensitivity", "higher", "Share of reference voxels that are predicted.")
    specificity: float | None = _metric(
        "Specificity", "higher", "Share of background voxels that stay background. Near 1 for any thin structure."
    )
    precision: float | None = _metric("Precision", "higher", "Share of predicted voxels that are in the reference.")
    f1: float | None = _metric("F1", "higher", "Harmonic mean of sensitivity and precision; equal to Dice.")
    rvd: float | None = _metric("RVD", "lower", "Absolute difference in volume, over the reference's volume.")
    hd95_mm: float | None = _metric(
        "HD95", "lower", "The larger of the two directed 95th percentiles of surface distance, as in MONAI.", "mm"
    )
    hd95_pooled_mm: float | None = _metric(
        "HD95, pooled", "lower", "95th percentile of the surface distances of both directions, as in MedPy.", "mm"
    )
    assd_mm: float | None = _metric("ASSD", "lower", "Mean of the two directed mean surface distances.", "mm")
    assd_pooled_mm: float | None = _metric(
        "ASSD, pooled", "lower", "Mean of the surface distances of both directions, as in MONAI and MedPy.", "mm"
    )
    auc: float | None = _metric(
        "AUC",
        "higher",
        "Area under the ROC curve of a probability map. For a binary mask, the mean of sensitivity and specificity.",
    )
    ari: float | None = _metric("ARI", "higher", "Adjusted Rand index: agreement over voxel pairs, beyond chance.")
    mi: float | None = _metric("MI", "higher", "Mutual information between the two masks.", "nats")


METRICS: dict[str, MetricInfo] = {each.name: each.metadata["info"] for each in fields(Metrics)}
