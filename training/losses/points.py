"""The points at which a loss reads a batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def batched(points: Sequence[np.ndarray]) -> Tensor:
    """Each sample's rows, with its number in front."""
    return torch.from_numpy(np.concatenate([np.insert(rows, 0, sample, axis=1) for sample, rows in enumerate(points)]))


def probability_at(probability: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Those rows of `points` whose sample, x, y and z lie in the batch, and the value at each, in at least float32."""
    if probability.ndim == 5:
        probability = probability.squeeze(1)
    if probability.ndim != 4:
        raise ValueError(f"Give the foreground's probability alone, not a tensor of shape {probability.shape}.")
    points = points.to(probability.device, torch.long)
    points = points[((points[:, :4] >= 0) & (points[:, :4] < points.new_tensor(probability.shape))).all(dim=1)]
    return points, probability[points[:, :4].unbind(dim=1)].to(torch.promote_types(probability.dtype, torch.float32))
