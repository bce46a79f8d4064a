"""Soft-BCS (Owusu-Ansah et al. 2026): a junction is as good as its weakest stub."""

import torch
from torch import Tensor, nn

from .points import probability_at


class SoftBCSLoss(nn.Module):
    """The mean over junctions of 1 − Σ w·p, where p is a stub's mean probability and w = softmax(−p / temperature).

    A junction counts if two of its stubs are present. With none, the loss is 0.
    """

    def __init__(self, temperature: float = 0.2) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, probability: Tensor, stubs: Tensor) -> Tensor:
        """`probability` is the foreground's, (B, X, Y, Z) or (B, 1, X, Y, Z).

        `stubs` is (N, 6) integers: each point's sample, x, y, z, junction and stub. Junctions are numbered within
        their sample and stubs within their junction. Points outside the patch are ignored.
        """
        stubs, values = probability_at(probability, stubs)
        stub_of_point, junction_of_stub, stub_counts = _grouped(stubs)

        means = _sums(values, stub_of_point) / torch.bincount(stub_of_point)
        lowest = means.new_ones(len(stub_counts)).scatter_reduce(0, junction_of_stub, means.detach(), "amin")
        weights = torch.exp((lowest[junction_of_stub] - means) / self.temperature)  # shifted, so that it cannot vanish
        losses = 1 - _sums(weights * means, junction_of_stub) / _sums(weights, junction_of_stub)
        counted = stub_counts >= 2
        return losses[counted].sum() / counted.sum().clamp(min=1)


def count_junctions(stubs: Tensor) -> int:
    """How many junctions of these points the loss counts. Watch it: at 0 the loss is silent."""
    return int((_grouped(stubs)[2] >= 2).sum())


def _grouped(stubs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each point's stub, each stub's junction, and each junction's number of stubs."""
    keys, stub_of_point = torch.unique((stubs[:, 0] << 44) + (stubs[:, 4] << 22) + stubs[:, 5], return_inverse=True)
    _, junction_of_stub, stub_counts = torch.unique(keys >> 22, return_inverse=True, return_counts=True)
    return stub_of_point, junction_of_stub, stub_counts


def _sums(values: Tensor, groups: Tensor) -> Tensor:
    return values.new_zeros(len(torch.bincount(groups))).index_add(0, groups, values)
