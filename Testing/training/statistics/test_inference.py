"""Against calculations by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from CoronaryTopologyLib.cohort.paired_tests import holm, mcnemar_p, wilcoxon_p
from training.statistics.inference import d_z, interval, resampled_sums


def test_holm():
    # In order: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1 raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_mcnemar():
    # 2 against 8 discordant pairs: twice (1 + 10 + 45) / 2¹⁰. Concordant pairs do not count.
    assert mcnemar_p(np.array([1] * 8 + [-1] * 2 + [0] * 30)) == pytest.approx(112 / 1024)
    assert mcnemar_p(np.zeros(5)) == 1


def test_wilcoxon():
    # The negative ranks add up to 2. Of the 2⁶ sign patterns, {}, {1} and {2} are as extreme, on each side.
    assert wilcoxon_p(np.array([1, -2, 3, 4, 5, 6, 0, 0])) == pytest.approx(6 / 64)
    assert wilcoxon_p(np.zeros(5)) == 1


def test_wilcoxon_ties_differences_that_only_rounding_parts():
    # 30 equal sizes, 20 of them positive: W+ = 20 × 15.5, its mean is 15 × 15.5, and its variance 30 × 15.5² / 4.
    # So z = 10 / √30, and p = 0.0679.
    differences = np.array([0.3 - 0.2] * 20 + [0.7 - 0.8] * 10)
    assert wilcoxon_p(differences) == pytest.approx(0.067889, abs=1e-6)


@given(st.lists(st.sampled_from([-3, -2, -1, 1, 2, 3]), min_size=2, max_size=7))
def test_wilcoxon_with_few_tied_pairs_matches_scipy(differences):
    assert wilcoxon_p(np.array(differences)) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_an_interval_is_as_wide_as_students():
    # Resampled means of 10 values have SD s / √10 × √0.9, and t is 2.262 for 9 degrees of freedom.
    resampled = stats.norm.ppf(np.linspace(0, 1, 100_001)[1:-1]) * np.sqrt(0.9)
    assert interval(resampled, 10) == pytest.approx({"ci_low": -2.262, "ci_high": 2.262}, abs=2e-3)


def test_d_z():
    assert d_z(np.array([1.0, 2, 3, 6])) == pytest.approx(3 / np.sqrt(14 / 3))
    assert d_z(np.array([0.3 - 0.2, 0.2 - 0.1])) is None


@given(st.lists(st.integers(1, 5), min_size=2, max_size=8))
def test_a_patient_is_drawn_with_all_their_rows(rows_per_patient):
    patients = pd.Series(np.repeat(range(len(rows_per_patient)), rows_per_patient))
    draws = resampled_sums(pd.get_dummies(patients), patients) / rows_per_patient
    assert (draws % 1 == 0).all()
    assert (draws.sum(axis=1) == len(rows_per_patient)).all()
