"""Our scores as a MONAI metric."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from monai.data import MetaTensor
from monai.metrics import CumulativeIterationMetric, do_metric_reduction
from torch import Tensor

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.chosen_scores import chosen_keys, score
from CoronaryTopologyLib.settings import Settings


class TopologyMetric(CumulativeIterationMetric):
    """One of `score`'s metrics, used as MONAI's `DiceMetric` is: call it on each batch, then `aggregate`, then `reset`.

    `y_pred` and `y` are (B, C, X, Y, Z) or lists of (C, X, Y, Z), in any precision. One channel holds labels,
    probabilities or logits. Several are one-hot, softmax or logits: the first is the background, and each other class
    is scored. With `include_background`, each channel is a mask of its own. A call returns (B, classes).

    `spacing_mm` is by default that of `y`, if it is a MetaTensor, and otherwise 1. `axes` and `settings` are `score`'s.
    An undefined value is NaN, and is left out of a reduction; with no other value, the reduction is NaN too.
    """

    def __init__(
        self,
        metric: str = "bcs",
        *,
        spacing_mm: float | Sequence[float] | None = None,
        axes: str | None = None,
        settings: Settings = Settings(),  # noqa: B008 (frozen)
        include_background: bool = False,
        reduction: str = "mean",
        get_not_nans: bool = False,
    ) -> None:
        super().__init__()
        (self.metric,) = chosen_keys([metric])
        self.spacing_mm, self.axes, self.settings = spacing_mm, axes, settings
        self.include_background, self.reduction, self.get_not_nans = include_background, reduction, get_not_nans

    def _compute_tensor(self, y_pred: Tensor, y: Tensor | None = None, **options: Any) -> Tensor:
        if options:
            raise TypeError(f"Give {', '.join(options)} to TopologyMetric itself, and not to a call.")
        if y is None or y_pred.ndim != 5 or y.shape not in _shapes_to_match(y_pred, y):
            raise InputError(
                "Give y_pred and y as (B, C, X, Y, Z), with the same C or with C of 1, not "
                f"{tuple(y_pred.shape)} and {y if y is None else tuple(y.shape)}."
            )
        channels = max(y_pred.shape[1], y.shape[1])
        rows = [
            [
                score(found, wanted, spacing_mm, self.metric, axes=self.axes, settings=self.settings)[self.metric]
                for found, wanted in zip(self._masks(sample, channels), self._masks(truth, channels), strict=True)
            ]
            for sample, truth, spacing_mm in zip(_plain(y_pred), _plain(y), self._spacings(y), strict=True)
        ]
        return torch.tensor(rows, dtype=torch.float32, device=y_pred.device)

    def aggregate(self, reduction: str | None = None) -> Tensor | tuple[Tensor, Tensor]:
        """Over every call since `reset`, in every process. With `get_not_nans`, also how many values counted."""
        if (values := self.get_buffer()) is None:
            raise InputError("There is nothing to aggregate. Call the metric on a batch first.")
        reduced, counted = do_metric_reduction(values, reduction or self.reduction)
        reduced = torch.where(counted > 0, reduced, math.nan)  # MONAI gives 0, which for breaks is a perfect score
        return (reduced, counted) if self.get_not_nans else reduced

    def _masks(self, sample: Tensor, channels: int) -> list[Tensor]:
        if len(sample) == 1 and channels <= 2 and not (self.include_background and channels == 2):
            return [sample[0]]
        if len(sample) > 1 and self.include_background:
            return list(sample)
        labels = sample[0] if len(sample) == 1 else (sample.byte() if sample.dtype == torch.bool else sample).max(0)[1]
        masks = [labels == label for label in range(not self.include_background, channels)]
        return [mask * math.nan for mask in masks] if sample.isnan().any() else masks

    def _spacings(self, y: Tensor) -> list[Any]:
        if self.spacing_mm is None and isinstance(y, MetaTensor) and y.affine.shape[-2:] == (4, 4):
            return y.affine[..., :3, :3].norm(dim=-2).expand(len(y), 3).tolist()
        return [1.0 if self.spacing_mm is None else self.spacing_mm] * len(y)


def _shapes_to_match(y_pred: Tensor, y: Tensor) -> list[tuple[int, ...]]:
    batch, channels, *sides = y_pred.shape
    return [(batch, count, *sides) for count in (1, channels, *(y.shape[1:2] if channels == 1 else ()))]


def _plain(batch: Tensor) -> Tensor:
    return batch.detach().as_subclass(Tensor)
