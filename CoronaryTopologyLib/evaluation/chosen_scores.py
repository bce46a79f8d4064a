"""`score`: only the metrics that are asked for, from arrays, for a validation loop or a notebook."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..findings.breaks import find_breaks
from ..findings.coverage import Coverage, perfused_fraction
from ..metrics.scores import FORMULAS, OF_BORDERS_AND_PIECES, OF_COUNTS, MaskPair
from ..naming.anatomy import Anatomy, anatomy_alone, anatomy_following
from ..settings import Settings
from ..topology.shape import Shape
from ..tree.any_pose import in_likeliest_pose
from ..volumes.mask import Mask
from ..volumes.plain_arrays import plain_mask
from .centreline_overlap import centreline_overlap
from .traced import TracedMask

OVERLAPS = ("centreline_overlap", "centreline_overlap_first", "centreline_overlap_wide")
KEYS = (*FORMULAS, "breaks", "perfused_fraction", *OVERLAPS)
FLOOD_OF_REFERENCE, FLOOD_OF_GRID = 5, 0.05
"""A prediction larger than both is no tree. Noise touches every stub, so its BCS would be 1."""


def score(
    prediction: Any,
    reference: Any,
    spacing_mm: float | Sequence[float],
    metrics: str | Iterable[str] = ("bcs", "dice"),
    *,
    axes: str | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
) -> dict[str, float]:
    """Score one 3D array or tensor against another of its shape, and compute nothing but `metrics`.

    Each holds labels, probabilities or logits. `spacing_mm` is one number, or one for each axis. By default the axes
    are taken as given, as the paper's script takes them. To get `evaluate`'s values from another order, name it in
    `axes` as nibabel's `aff2axcodes` does, such as "RAS".

    What is undefined is NaN: everything if the reference is empty or the prediction is not finite, and all but the
    voxel counts if the prediction is noise. Raises `InputError` only for a mistake in the call.
    """
    keys = chosen_keys(metrics)
    if np.shape(prediction)[-3:] != np.shape(reference)[-3:]:
        shapes = " and ".join(str(tuple(np.shape(each))) for each in (prediction, reference))
        raise InputError(f"The prediction and the reference must have one shape, and have {shapes}.")
    wanted = plain_mask(reference, spacing_mm, axes or "LAS", "the reference")
    if wanted is None:
        raise InputError("The reference has NaN voxels. Replace them.")
    found = plain_mask(prediction, spacing_mm, axes or "LAS", "the prediction", graded="auc" in keys)
    if found is None:
        return dict.fromkeys(keys, math.nan)
    return score_masks(found, wanted, keys, settings, is_oriented=axes is not None)


def chosen_keys(metrics: str | Iterable[str]) -> list[str]:
    keys = [metrics] if isinstance(metrics, str) else list(metrics)
    if unknown := [key for key in keys if key not in KEYS]:
        raise InputError(f"There is no metric {unknown[0]!r} to score. Choose from: {', '.join(KEYS)}.")
    return keys


def score_masks(
    prediction: Mask, reference: Mask, keys: Sequence[str], settings: Settings, *, is_oriented: bool = True
) -> dict[str, float]:
    """Of two masks on one grid."""
    case = _Case(prediction, reference, settings, is_oriented)
    values = {key: case.value(key) if len(reference.voxels) else None for key in keys}
    return {key: math.nan if value is None else value for key, value in values.items()}


class _Case:
    def __init__(self, prediction: Mask, reference: Mask, settings: Settings, is_oriented: bool) -> None:
        self.prediction, self.reference, self.settings = TracedMask(prediction), TracedMask(reference), settings
        self.is_oriented = is_oriented

    def value(self, key: str) -> float | None:
        if key not in OF_COUNTS and self._is_flooded:
            return None
        if key in OF_COUNTS or key in OF_BORDERS_AND_PIECES:
            return FORMULAS[key](self._plain_pair)
        if self._pair is None:
            return None
        if key in FORMULAS:
            return FORMULAS[key](self._pair)
        if key in OVERLAPS:
            return centreline_overlap(self._anatomy.tree, self._wanted.tree)[key]
        if key == "breaks":
            return len(find_breaks(self._coverage, self._anatomy))
        return perfused_fraction(self._coverage, self._anatomy)

    @cached_property
    def _plain_pair(self) -> MaskPair:
        return MaskPair(Shape(self.prediction.mask), Shape(self.reference.mask), self.settings)

    @property
    def _is_flooded(self) -> bool:
        wanted = self.reference.mask
        most = max(FLOOD_OF_REFERENCE * len(wanted.voxels), FLOOD_OF_GRID * math.prod(wanted.grid.shape))
        return len(self.prediction.mask.voxels) > most

    @cached_property
    def _pair(self) -> MaskPair | None:
        """None if either mask is too complex to trace."""
        try:
            return MaskPair(self.prediction.shape, self.reference.shape, self.settings)
        except InputError:
            return None

    @cached_property
    def _wanted(self) -> Anatomy:
        search = self.reference.search
        return anatomy_alone(search if self.is_oriented else in_likeliest_pose(search), self.settings)

    @cached_property
    def _anatomy(self) -> Anatomy:
        return anatomy_following(self.prediction.search, self._wanted, self.settings)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage.of(self._anatomy.tree.vessels.shape, self._wanted)
