"""Scores that follow from the four confusion counts, and clDice."""

import math
from dataclasses import dataclass

import numpy as np

from ..topology.shape import Shape
from ..volumes.mask import Mask


@dataclass(frozen=True)
class Confusion:
    """Python integers, because the products in the Rand index overflow int64."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, prediction: Mask, reference: Mask) -> "Confusion":
        """Counted on the reference's grid, grown to hold any prediction beyond its edge."""
        tp = int(np.count_nonzero(reference.voxels.contains(prediction.voxels.keys)))
        fp, fn = len(prediction.voxels) - tp, len(reference.voxels) - tp
        sides = [
            max(int(axis.max(initial=0)) + 1, side) - int(axis.min(initial=0))
            for axis, side in zip(prediction.voxels.indices.T, reference.grid.shape, strict=True)
        ]
        return cls(tp, fp, fn, math.prod(sides) - tp - fp - fn)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def harmonic_mean(first: float | None, second: float | None) -> float | None:
    """Zero if either is zero, whatever the other may be."""
    if first == 0 or second == 0:
        return 0.0
    return None if first is None or second is None else 2 * first * second / (first + second)


def dice(counts: Confusion) -> float | None:
    """2 TP / (2 TP + FP + FN)."""
    return share(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)


def sensitivity(counts: Confusion) -> float | None:
    return share(counts.tp, counts.tp + counts.fn)


def specificity(counts: Confusion) -> float | None:
    return share(counts.tn, counts.tn + counts.fp)


def precision(counts: Confusion) -> float | None:
    return share(counts.tp, counts.tp + counts.fp)


def relative_volume_difference(counts: Confusion) -> float | None:
    """|Vp − Vg| / Vg."""
    return share(abs(counts.fp - counts.fn), counts.tp + counts.fn)


def binary_auc(counts: Confusion) -> float | None:
    """The ROC curve of a mask has one point, and this area."""
    hits, rejections = sensitivity(counts), specificity(counts)
    return None if hits is None or rejections is None else (hits + rejections) / 2


def adjusted_rand_index(counts: Confusion) -> float | None:
    """Hubert and Arabie 1985, over all pairs of voxels."""
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    together = sum(math.comb(cell, 2) for cell in (tp, fp, fn, tn))
    in_prediction = math.comb(tp + fp, 2) + math.comb(fn + tn, 2)
    in_reference = math.comb(tp + fn, 2) + math.comb(fp + tn, 2)
    pairs, chance = math.comb(tp + fp + fn + tn, 2), in_prediction * in_reference
    return share(2 * (together * pairs - chance), (in_prediction + in_reference) * pairs - 2 * chance)


def mutual_information(counts: Confusion) -> float:
    """Σ p(x, y) ln(p(x, y) / (p(x) p(y))), in nats."""
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    total = tp + fp + fn + tn
    cells = ((tp, tp + fp, tp + fn), (fp, tp + fp, fp + tn), (fn, fn + tn, tp + fn), (tn, fn + tn, fp + tn))
    return sum(cell / total * math.log(cell * total / (row * column)) for cell, row, column in cells if cell)


def cldice(prediction: Shape, reference: Shape) -> float | None:
    """Shit et al. 2021: the harmonic mean of the share of each skeleton inside the other mask."""
    return harmonic_mean(_skeleton_inside(prediction, reference), _skeleton_inside(reference, prediction))


def _skeleton_inside(shape: Shape, other: Shape) -> float | None:
    skeleton = shape.skeleton.voxels
    return share(int(np.count_nonzero(other.mask.voxels.contains(skeleton.keys))), len(skeleton))
