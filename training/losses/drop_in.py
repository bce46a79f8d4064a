"""The topology losses, called as nnU-Net and MONAI call their own losses: `loss(logits, target)`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .points import batched
from .skeleton_recall import SkeletonRecallLoss
from .soft_bcs import SoftBCSLoss
from .targets import centreline_points, stub_points, tubed_skeleton
from .weakest_link import WeakestLinkLoss


class _DropInLoss(nn.Module):
    def __init__(self, *, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = ignore_label

    def forward(self, logits: Tensor | Sequence[Tensor], target: Tensor | Sequence[Tensor]) -> Tensor:
        """`logits` is (B, C, X, Y, Z). One channel is a sigmoid; more are a softmax whose first is the background.

        `target` is (B, 1, X, Y, Z) labels, or (B, C, X, Y, Z) one-hot. All labels but the background are one vessel.
        Of deep supervision's lists only the first, full-size pair counts: a vessel falls apart at the coarser ones.
        """
        full_logits, full_target = _full_size(logits), _full_size(target)
        if full_logits.ndim != 5 or full_target.shape not in _target_shapes(full_logits):
            raise ValueError(
                f"Give logits of (B, C, X, Y, Z) and a target with 1 or C channels, not {tuple(full_logits.shape)} "
                f"and {tuple(full_target.shape)}."
            )
        with torch.autocast(full_logits.device.type, enabled=False):
            exact = full_logits.to(torch.promote_types(full_logits.dtype, torch.float32))
            margin = exact[:, 0] if exact.shape[1] == 1 else exact[:, 1:].logsumexp(dim=1) - exact[:, 0]
            return self._term(margin.sigmoid(), self._vessel(full_target).cpu().numpy())

    def _vessel(self, target: Tensor) -> Tensor:
        if target.ndim == 5 and target.shape[1] > 1:
            return target[:, 1:].sum(dim=1) > 0.5
        labels = target[:, 0] if target.ndim == 5 else target
        return labels > 0.5 if self.ignore_label is None else (labels > 0.5) & (labels != self.ignore_label)

    def _term(self, probability: Tensor, vessel: np.ndarray) -> Tensor:
        raise NotImplementedError


class DropInSoftBCSLoss(_DropInLoss):
    """`SoftBCSLoss`, on the stubs of each sample of the target as it is given."""

    def __init__(self, temperature: float = 0.2, *, ignore_label: int | None = None) -> None:
        super().__init__(ignore_label=ignore_label)
        self.loss = SoftBCSLoss(temperature)

    def _term(self, probability: Tensor, vessel: np.ndarray) -> Tensor:
        return self.loss(probability, batched([stub_points(label) for label in vessel]))


class DropInSkeletonRecallLoss(_DropInLoss):
    """`SkeletonRecallLoss`, on the tube of each sample of the target as it is given."""

    def _term(self, probability: Tensor, vessel: np.ndarray) -> Tensor:
        tube = torch.from_numpy(np.stack([tubed_skeleton(label) for label in vessel]))
        return SkeletonRecallLoss()(probability, tube.to(probability.device))


class DropInWeakestLinkLoss(_DropInLoss):
    """`WeakestLinkLoss` [ours], on the centreline of each sample of the target. It sees no further than the patch."""

    def _term(self, probability: Tensor, vessel: np.ndarray) -> Tensor:
        return WeakestLinkLoss()(probability, batched([centreline_points(label) for label in vessel]))


def _full_size(volumes: Tensor | Sequence[Tensor]) -> Tensor:
    """As a plain tensor, not one of MONAI's. Its DynUNet stacks deep supervision's outputs on a second axis."""
    first = (volumes if isinstance(volumes, Tensor) else volumes[0]).as_subclass(Tensor)
    return first[:, 0] if first.ndim == 6 else first


def _target_shapes(logits: Tensor) -> list[tuple[int, ...]]:
    batch, channels, *sides = logits.shape
    return [(batch, *sides), (batch, 1, *sides), (batch, channels, *sides)]
