"""The paper's objective: λd·Dice + λCE·CE + λv·vesselness + α·topology. Volumes are (B, X, Y, Z)."""

import torch
from monai.losses.cldice import soft_skel
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from ..data.patches import PatchBatch
from ..recipe import Recipe
from .skeleton_recall import SkeletonRecallLoss
from .soft_bcs import SoftBCSLoss
from .table import LOSSES, Loss
from .weakest_link import WeakestLinkLoss

CLDICE_ITERATIONS = 3  # enough to thin a coronary artery at 1 mm


def loss_terms(recipe: Recipe, logits: Tensor, vesselness: Tensor | None, batch: PatchBatch) -> dict[str, Tensor]:
    """Each term, in float32 whatever the network's precision, and their weighted sum as `loss`."""
    with torch.autocast(logits.device.type, enabled=False):
        # With two classes, softmax is the sigmoid of the logits' difference.
        margin, label = logits[:, 1].float() - logits[:, 0].float(), batch.label.float()
        probability = margin.sigmoid()
        terms = {"dice": dice_loss(probability, label), "ce": binary_cross_entropy_with_logits(margin, label)}
        if vesselness is not None:
            terms["vesselness"] = mse_loss(vesselness[:, 0].float(), batch.vesselness.float())
        if recipe.is_fine_tune:
            terms["topology"] = topology_loss(recipe.loss, probability, batch)
        total = torch.stack([getattr(recipe, f"{name}_weight") * term for name, term in terms.items()]).sum()
    return terms | {"loss": total}


def topology_loss(loss: Loss, probability: Tensor, batch: PatchBatch) -> Tensor:
    if (term := LOSSES[loss].term) is None:
        raise ValueError(f"{loss} has no topology term.")
    return globals()[term](probability, batch)


def soft_bcs_term(probability: Tensor, batch: PatchBatch) -> Tensor:
    return SoftBCSLoss()(probability, batch.stubs)


def skeleton_recall_term(probability: Tensor, batch: PatchBatch) -> Tensor:
    return SkeletonRecallLoss()(probability, batch.tube)


def weakest_link_term(probability: Tensor, batch: PatchBatch) -> Tensor:
    return WeakestLinkLoss()(probability, batch.centreline)


def cldice_term(probability: Tensor, batch: PatchBatch) -> Tensor:
    return soft_cldice_loss(probability, batch.label.float())


def dice_loss(probability: Tensor, label: Tensor) -> Tensor:
    """Of the foreground, over the whole batch: patch by patch, one with no vessel would teach nothing."""
    return 1 - (2 * (probability * label).sum() + 1e-5) / (probability.sum() + label.sum() + 1e-5)


def soft_cldice_loss(probability: Tensor, label: Tensor) -> Tensor:
    """Shit et al. 2021, of the foreground. MONAI's own loss treats channels differently from release to release."""
    predicted, true = (soft_skel(each[:, None], CLDICE_ITERATIONS)[:, 0] for each in (probability, label))
    precision = ((predicted * label).sum() + 1) / (predicted.sum() + 1)
    sensitivity = ((true * probability).sum() + 1) / (true.sum() + 1)
    return 1 - 2 * precision * sensitivity / (precision + sensitivity)
