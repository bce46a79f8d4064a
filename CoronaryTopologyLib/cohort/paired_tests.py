"""Tests of paired differences, and Holm's correction."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy import stats

ALPHA = 0.05
ENUMERATED_PAIRS = 13  # scipy too tries every sign pattern up to here, but takes seconds over it
DECIMALS = 12  # differences that are equal on paper must tie


def wilcoxon_p(differences: np.ndarray) -> float:
    """The two-sided signed-rank test, as scipy's by default: zero differences have no rank."""
    differences = np.round(differences, DECIMALS)
    if not differences.any():
        return 1.0
    if len(differences) > ENUMERATED_PAIRS:
        return float(stats.wilcoxon(differences).pvalue)
    moved = differences[differences != 0]
    ranks = stats.rankdata(np.abs(moved))
    return float(np.mean(np.abs(_sign_patterns(len(moved)) @ ranks) >= abs(np.sign(moved) @ ranks)))


def mcnemar_p(differences: np.ndarray) -> float:
    """Exact and two-sided, from differences of -1, 0 or 1."""
    gained, discordant = int((differences > 0).sum()), int((differences != 0).sum())
    return float(stats.binomtest(gained, discordant).pvalue) if discordant else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


@cache
def _sign_patterns(count: int) -> np.ndarray:
    return np.array(list(product((-1, 1), repeat=count)), np.int8)
