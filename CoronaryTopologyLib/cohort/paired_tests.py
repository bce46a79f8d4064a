"""Tests of paired differences, Holm's correction, and confidence intervals."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

ALPHA = 0.05
ENUMERATED_PAIRS = 13  # scipy too tries every sign pattern up to here, but takes seconds over it
DECIMALS = 12  # differences that are equal on paper must tie
Interval = tuple[float, float]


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


def mean_interval(sample: np.ndarray, limits: tuple[float, float] = (-np.inf, np.inf)) -> Interval | None:
    """Student's, cut off at what is possible. One case gives none."""
    if len(sample) < 2:
        return None
    half = special.stdtrit(len(sample) - 1, 1 - ALPHA / 2) * sample.std(ddof=1) / np.sqrt(len(sample))
    low, high = np.clip(sample.mean() + np.array([-half, half]), *limits).tolist()
    return low, high


def share_interval(sample: np.ndarray) -> Interval | None:
    """Wilson's, for yes or no: Student's has no width when every case is alike."""
    if not (count := len(sample)):
        return None
    share, spread = sample.mean(), special.ndtri(1 - ALPHA / 2) ** 2 / count
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = np.clip((share + spread / 2 + np.array([-half, half])) / (1 + spread), 0, 1).tolist()
    return low, high


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


@cache
def _sign_patterns(count: int) -> np.ndarray:
    return np.array(list(product((-1, 1), repeat=count)), np.int8)
