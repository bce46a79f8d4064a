"""Every method's score on every case, so that skipping a case cannot pay."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .cases_table import EXTENT_COLUMN
from .files import natural_order
from .measures import FFR_ERRORS, MEASURES, YES_OR_NO
from .outcome import Outcome
from .paired_tests import holm, mcnemar_p, wilcoxon_p

LEAST_WORST_FFR_ERROR = 0.2  # from a healthy artery's FFR to the threshold


@dataclass(frozen=True)
class PairedTest:
    metric: str
    method: str
    against: str
    cases: int
    difference: float
    """The mean of `method` minus `against`."""
    test: str
    p: float
    p_holm: float
    """The family is one metric's pairs of methods."""


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Arrays are (methods, cases). A measure is NaN only where the reference leaves it undefined, and so for all."""

    methods: list[str]
    cases: list[str]
    values: dict[str, np.ndarray]
    given_worst: dict[str, np.ndarray]
    """Marks the values that stand in for a missing, failed or empty prediction, or for one that has no such score."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Scoreboard":
        """Over the cases on which any method was scored."""
        scored = {(each.pair.producer.method, each.pair.case): each for each in outcomes if each.status == "ok"}
        methods = list(dict.fromkeys(each.pair.producer.method for each in outcomes))
        cases = sorted({case for _, case in scored}, key=natural_order)

        def column(key: str) -> np.ndarray:
            rows = [[scored[m, c].number(key) if (m, c) in scored else None for c in cases] for m in methods]
            return np.array(rows, float)

        void, extent_mm = ~(column("betti0") > 0), np.fmax.reduce(column(EXTENT_COLUMN))
        values, given_worst = {}, {}
        for key, info in MEASURES.items():
            raw = column(key)
            applies = ~np.isnan([raw, column(_known_by(key))]).all(axis=(0, 1))
            if info.unit == "mm":
                worst = np.fmax(extent_mm, np.fmax.reduce(raw))
            elif info.better == "higher":
                worst = np.fmin.reduce(raw, axis=None, initial=0)
            else:
                least = LEAST_WORST_FFR_ERROR if key in FFR_ERRORS else np.nan
                worst = 1 if key in YES_OR_NO else np.fmax.reduce(raw, axis=None, initial=least)
            lacking = applies & (void | np.isnan(raw))
            if not np.isnan(filled := np.where(lacking, worst, raw)).all():
                values[key], given_worst[key] = filled, lacking
        return cls(methods, cases, values, given_worst)

    def only(self, cases: Collection[str]) -> "Scoreboard":
        kept = np.array([case in cases for case in self.cases], bool)
        values, given_worst = ({key: each[key][:, kept] for key in each} for each in (self.values, self.given_worst))
        return Scoreboard(self.methods, [case for case in self.cases if case in cases], values, given_worst)

    def samples(self, key: str) -> np.ndarray:
        """Without the cases on which the measure is undefined."""
        values = self.values.get(key, np.empty((len(self.methods), 0)))
        return values[:, ~np.isnan(values[0])]

    def tests(self, key: str) -> list[PairedTest]:
        """Each method against each one before it."""
        samples = self.samples(key)
        name, p_of = ("McNemar", mcnemar_p) if key in YES_OR_NO else ("Wilcoxon", wilcoxon_p)
        pairs = [
            (self.methods[later], self.methods[earlier], samples[later] - samples[earlier])
            for earlier, later in combinations(range(len(self.methods)), 2)
            if samples.size
        ]
        p_values = [p_of(differences) for _, _, differences in pairs]
        return [
            PairedTest(key, method, against, len(differences), float(differences.mean()), name, p, p_holm)
            for (method, against, differences), p, p_holm in zip(pairs, p_values, holm(p_values), strict=True)
        ]


def _known_by(key: str) -> str:
    """The column that has a value wherever a sound prediction would have one for `key`."""
    if key in FFR_ERRORS:
        return f"physiological_ffr_reference_{FFR_ERRORS[key].lower()}"
    return EXTENT_COLUMN if MEASURES[key].unit == "mm" or key == "precision" else key
