"""Skeleton Recall (Kirchhoff et al. 2024)."""

import torch
from torch import Tensor, nn


class SkeletonRecallLoss(nn.Module):
    """1 − Σ p·t / Σ t over the whole batch, where t is `targets.tubed_skeleton` of the label. With no t, it is 0."""

    def forward(self, probability: Tensor, tube: Tensor) -> Tensor:
        """`probability` is the foreground's. `tube` has the same shape, and is 0 or 1."""
        if probability.shape != tube.shape:
            raise ValueError(f"The probability has shape {probability.shape}, but the tube has {tube.shape}.")
        missed = 1 - probability[tube.bool()].to(torch.promote_types(probability.dtype, torch.float32))
        return missed.sum() / max(1, len(missed))
