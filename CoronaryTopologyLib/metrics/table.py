"""Every metric, declared once. Tables, tooltips, warnings and reports all read this.

A new metric needs its field here, and its value in scores.py.
"""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

Better = Literal["higher", "lower"] | None

SHARE, AMOUNT = (0.0, 1.0), (0.0, math.inf)
EMPTY, NO_BACKGROUND, NO_LENGTH = (
    "the prediction is empty",
    "the reference has no background",
    "the reference's centreline has no length",
)


@dataclass(frozen=True)
class MetricInfo:
    label: str
    unit: str
    better: Better
    meaning: str
    limits: tuple[float, float] = SHARE
    undefined: str = ""
    """Why it can be undefined in spite of a reference: a clause that can follow "because"."""

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


def _metric(label: str, better: Better, meaning: str, unit: str = "", **more: Any) -> Any:
    return field(default=None, metadata={"info": MetricInfo(label, unit, better, meaning, **more)})


def _count(label: str, better: Better, meaning: str) -> Any:
    return _metric(label, better, meaning, limits=AMOUNT)


def _distance(label: str, meaning: str) -> Any:
    return _metric(label, "lower", meaning, "mm", limits=AMOUNT, undefined=EMPTY)


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """The scores of one prediction. One that is undefined, or needs a missing reference, is None."""

    bcs: float | None = _metric(
        "BCS",
        "higher",
        "Share of the reference's junctions that stay connected.",
        undefined="the reference has no junction that counts",
    )
    junctions: int | None = _count("Junctions", None, "Junctions of the reference that BCS counts.")
    junctions_preserved: int | None = _count("Junctions preserved", "higher", "Counted junctions that stay connected.")
    bcs_precision: float | None = _metric(
        "BCS precision",
        "higher",
        "Share of the prediction's junctions that the reference connects too.",
        undefined="the prediction has no junction that counts",
    )
    perfused_fraction: float | None = _metric(
        "Perfused fraction",
        "higher",
        "Share of the reference's centreline that is still connected to its ostium.",
        undefined=NO_LENGTH,
    )
    bcr: float | None = _metric(
        "BCR",
        "higher",
        "Harmonic mean of branch recall and branch precision.",
        undefined="neither skeleton has a branch of 4 voxels",
    )
    bcr_recall: float | None = _metric(
        "Branch recall",
        "higher",
        "Share of reference branches matched within 3 mm.",
        undefined="the reference has no branch of 4 voxels",
    )
    bcr_precision: float | None = _metric(
        "Branch precision",
        "higher",
        "Share of predicted branches matched within 3 mm.",
        undefined="the prediction has no branch of 4 voxels",
    )
    betti0: int | None = _count("β0", "lower", "Separate pieces of the prediction. Two intact coronary trees give 2.")
    betti0_reference: int | None = _count("β0 of the reference", None, "Separate pieces of the reference.")
    betti0_error: int | None = _count("β0 error", "lower", "Absolute difference in the number of pieces.")
    betti1_error: int | None = _count("β1 error", "lower", "Absolute difference in the number of loops.")
    ber: float | None = _metric(
        "BER",
        "higher",
        "Share of reference endpoints that the largest predicted piece reaches. "
        "With two trees, a perfect prediction scores about 0.5.",
        undefined="the reference's skeleton has no endpoint",
    )
    dice: float | None = _metric("Dice", "higher", "Overlap of the two masks. It barely notices a cut.")
    cldice: float | None = _metric(
        "clDice", "higher", "How much of each skeleton lies inside the other mask.", undefined="a mask has no skeleton"
    )
    surface_dice: float | None = _metric(
        "Surface Dice",
        "higher",
        "Share of both masks' border voxels that lie near the other's border; by default within 1 mm.",
    )
    centreline_overlap: float | None = _metric(
        "Centreline overlap",
        "higher",
        "Share of both centrelines that lies within the reference's radius of the other.",
        undefined=NO_LENGTH,
    )
    centreline_overlap_first: float | None = _metric(
        "Overlap to first error",
        "higher",
        "Share of the reference's centreline that is followed with no error upstream.",
        undefined=NO_LENGTH,
    )
    centreline_overlap_wide: float | None = _metric(
        "Overlap from 1.5 mm",
        "higher",
        "Centreline overlap down to the last place where the reference is 1.5 mm wide.",
        undefined="the reference has no vessel 1.5 mm wide",
    )
    sensitivity: float | None = _metric("Sensitivity", "higher", "Share of reference voxels that are predicted.")
    specificity: float | None = _metric(
        "Specificity",
        "higher",
        "Share of background voxels that stay background. Near 1 for any thin structure.",
        undefined=NO_BACKGROUND,
    )
    precision: float | None = _metric(
        "Precision", "higher", "Share of predicted voxels that are in the reference.", undefined=EMPTY
    )
    f1: float | None = _metric("F1", "higher", "Harmonic mean of sensitivity and precision; equal to Dice.")
    rvd: float | None = _metric(
        "RVD", "lower", "Absolute difference in volume, over the reference's volume.", limits=AMOUNT
    )
    hd95_mm: float | None = _distance(
        "HD95", "The larger of the two directed 95th percentiles of surface distance, as in MONAI."
    )
    hd95_pooled_mm: float | None = _distance(
        "HD95, pooled", "95th percentile of the surface distances of both directions, as in MedPy."
    )
    assd_mm: float | None = _distance("ASSD", "Mean of the two directed mean surface distances.")
    assd_pooled_mm: float | None = _distance(
        "ASSD, pooled", "Mean of the surface distances of both directions, as in MONAI and MedPy."
    )
    auc: float | None = _metric(
        "AUC",
        "higher",
        "Area under the ROC curve of a probability map. For a binary mask, the mean of sensitivity and specificity.",
        undefined=NO_BACKGROUND,
    )
    ari: float | None = _metric(
        "ARI",
        "higher",
        "Adjusted Rand index: agreement over voxel pairs, beyond chance.",
        limits=(-1.0, 1.0),
        undefined=NO_BACKGROUND,
    )
    mi: float | None = _metric("MI", "higher", "Mutual information between the two masks.", "nats")
    ct_agreement: float | None = _metric(
        "CT agreement",
        "higher",
        "Share of the tree, by length, where the mask and the CT agree. It needs a CTA, and no reference.",
        undefined="the CT shows no vessel of the mask that is 1.5 mm wide",
    )


METRICS: dict[str, MetricInfo] = {each.name: each.metadata["info"] for each in fields(Metrics)}


def why_undefined(values: dict[str, Any]) -> list[str]:
    """A warning for each reason that leaves some of these metrics undefined."""
    labels_by_reason: dict[str, list[str]] = {}
    for key, value in values.items():
        if value is None:
            labels_by_reason.setdefault(METRICS[key].undefined, []).append(METRICS[key].label)
    return [f"Undefined because {reason}: {'; '.join(labels)}." for reason, labels in labels_by_reason.items()]
