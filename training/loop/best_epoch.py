"""Which epoch's weights a run keeps. Imports no torch."""

import math
from collections.abc import Sequence
from typing import Any

EpochRow = dict[str, Any]
DICE_SLACK = 0.02
"""Noise has a BCS of 1 and an empty mask has few breaks, so these choose only among epochs of nearly the best Dice."""
LEAST_LEARNT_DICE = 0.2  # marking nothing, or everything, scores under 0.01


def best_epoch(history: Sequence[EpochRow], by: str) -> EpochRow:
    """Epoch 0 is the starting point, and never the result. Dice breaks a tie, and then the earlier epoch wins.

    Each epoch challenges the best so far, since the weights of the others are gone.
    """
    best, *later = (row for row in history if row["epoch"])
    top_dice = best["val_dice"]
    for row in later:
        top_dice = max(top_dice, row["val_dice"])
        best = max(best, row, key=lambda each: _merit(each, by, top_dice))
    return best


def _merit(row: EpochRow, by: str, top_dice: float) -> tuple[float, float]:
    value = row.get(f"val_{by}")
    if value is None or row["val_dice"] < top_dice - DICE_SLACK:
        return -math.inf, row["val_dice"]
    return -value if by == "breaks" else value, row["val_dice"]
