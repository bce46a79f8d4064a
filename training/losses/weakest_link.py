"""Weakest link [ours]: soft-BCS's idea along the whole tree. A branch is as good as its weakest place."""

import torch
from torch import Tensor, nn

from .points import probability_at

LEAST_PROBABILITY = 1e-12


class WeakestLinkLoss(nn.Module):
    """Σ max(−beyond · ln p) / Σ max(beyond), with the sums over branches and the maxima over each one's points.

    `beyond` is the length of tree that a break at the point would cut off. With no point, the loss is 0.
    Unlike 1 − p, the logarithm still pulls where the network is sure that there is no vessel, as it is in a gap.
    """

    def forward(self, probability: Tensor, centreline: Tensor) -> Tensor:
        """`probability` is the foreground's, (B, X, Y, Z) or (B, 1, X, Y, Z).

        `centreline` is (N, 6) integers: each point's sample, x, y, z, branch and length beyond. Branches are numbered
        within their sample. Points outside the patch are ignored.
        """
        centreline, values = probability_at(probability, centreline)
        branches, branch = torch.unique((centreline[:, 0] << 32) + centreline[:, 4], return_inverse=True)
        beyond = centreline[:, 5].to(values.dtype)

        def summed_maxima(costs: Tensor) -> Tensor:
            return costs.new_zeros(len(branches)).scatter_reduce(0, branch, costs, "amax", include_self=False).sum()

        return summed_maxima(-beyond * values.clamp(min=LEAST_PROBABILITY).log()) / summed_maxima(beyond).clamp(min=1)
