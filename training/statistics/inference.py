"""An effect size, and the bootstrap over patients."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import stats

from CoronaryTopologyLib.cohort.paired_tests import ALPHA, DECIMALS

RESAMPLES = 2000


def d_z(differences: np.ndarray) -> float | None:
    """The mean difference over its sample SD; None if the differences do not vary."""
    spread = round(float(np.std(differences, ddof=1)), DECIMALS)
    return float(np.mean(differences)) / spread if spread else None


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
