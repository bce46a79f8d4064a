"""All that is known of each loss, but for its arithmetic. Imports no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True, kw_only=True)
class LossFacts:
    """The defaults are those of the paper's fine-tunes."""

    term: str | None
    """The function in objective.py that gives its topology term. A loss with one fine-tunes a baseline."""
    dice_weight: float = 0.5
    ce_weight: float = 0.5
    vesselness_weight: float = 0.0
    topology_weight: float = 0.05
    epochs: int = 100
    needs_junctions: bool = False
    nnunet_trainer: str | None = None
    """Its class in nnunet/trainers.py."""
    is_ours: bool = False
    """It is not among the paper's, so a study runs it only when asked."""


BASELINE = "baseline"
LOSSES = {
    BASELINE: LossFacts(
        term=None, dice_weight=0.35, ce_weight=0.15, vesselness_weight=0.35, topology_weight=0.0, epochs=300
    ),
    "cldice": LossFacts(term="cldice_term"),
    "soft-bcs": LossFacts(term="soft_bcs_term", needs_junctions=True, nnunet_trainer="nnUNetTrainerSoftBCS"),
    "skeleton-recall": LossFacts(term="skeleton_recall_term", nnunet_trainer="nnUNetTrainerSkeletonRecall"),
    "weakest-link": LossFacts(term="weakest_link_term", nnunet_trainer="nnUNetTrainerWeakestLink", is_ours=True),
}
PAPERS_LOSSES = [name for name, facts in LOSSES.items() if not facts.is_ours]

if TYPE_CHECKING:
    Loss = str
else:
    Loss = Literal[tuple(LOSSES)]  # the commands offer these
