"""Paired tests, and the bootstrap over patients."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

RESAMPLES = 2000
ALPHA = 0.05
ENUMERATED_PAIRS = 13  # scipy too tries every sign pattern up to here, but takes seconds over it
DECIMALS = 12  # differences that are equal on paper must tie


def wilcoxon_p(differences: np.ndarray) -> float:
    """Two-sided signed-rank test, with zero differences dropped."""
    moved = np.round(differences, DECIMALS)
    moved = moved[moved != 0]
    if len(moved) > ENUMERATED_PAIRS:
        return float(stats.wilcoxon(moved).pvalue)
    ranks = stats.rankdata(np.abs(moved))
    signs = np.array(list(product((-1, 1), repeat=len(moved))))
    return float(np.mean(np.abs(signs @ ranks) >= abs(np.sign(moved) @ ranks)))


def mcnemar_p(differences: np.ndarray) -> float:
    """Exact and two-sided, from differences of -1, 0 or 1."""
    gained, discordant = int((differences > 0).sum()), int((differences != 0).sum())
    return float(stats.binomtest(gained, discordant).pvalue) if discordant else 1.0


def d_z(differences: np.ndarray) -> float | None:
    """The mean difference over its sample SD; None if the differences do not vary."""
    spread = round(float(np.std(differences, ddof=1)), DECIMALS)
    return float(np.mean(differences)) / spread if spread else None


def holm(p_values: Sequence[float]) -> list[float]:
    return multipletests(p_values, method="holm")[1].tolist()


@lru_cache(maxsize=4)
def patient_draws(patients: int, seed: int = 0) -> np.ndarray:
    """(RESAMPLES, patients): how many times each resample draws each patient."""
    random = np.random.default_rng(seed)
    drawn = (np.bincount(random.integers(patients, size=patients), minlength=patients) for _ in range(RESAMPLES))
    return np.fromiter(drawn, (np.uint8, patients))


def resampled_sums(values: pd.DataFrame, patients: pd.Series, seed: int = 0) -> np.ndarray:
    """(RESAMPLES, columns). A patient's rows are drawn together, since they are not independent."""
    sums = values.groupby(patients).sum().to_numpy(float)
    return patient_draws(len(sums), seed) @ sums


def resampled_means(values: pd.DataFrame, patients: pd.Series, seed: int = 0) -> np.ndarray:
    """(RESAMPLES, columns), over the values that are defined; NaN in a resample with none."""
    sums, counts = np.hsplit(resampled_sums(pd.concat([values, values.notna()], axis=1), patients, seed), 2)
    return sums / np.where(counts > 0, counts, np.nan)


def interval(resampled: np.ndarray, patients: int) -> dict[str, float]:
    """The 95% percentile interval, expanded as Student's t expands a normal one: with few patients it is too narrow."""
    tail = stats.norm.cdf(stats.t.ppf(ALPHA / 2, patients - 1) * np.sqrt(patients / (patients - 1)))
    low, high = np.nanquantile(resampled, [tail, 1 - tail])
    return {"ci_low": float(low), "ci_high": float(high)}
