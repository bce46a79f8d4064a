"""Every method's score on every case, so that skipping a case cannot pay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from .cases_table import EXTENT_COLUMN
from .files import natural_order
from .measures import FFR_ERRORS, MEASURES, YES_OR_NO
from .outcome import Outcome
from .paired_tests import Interval, holm, mcnemar_p, mean_interval, share_interval, wilcoxon_p
from .pairing import Producer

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
    """The family is one metric's tests."""
    ci_low: float | None
    ci_high: float | None
    """Of the difference, at 95%, with no correction."""


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Arrays are (methods, cases), with a method's seeds averaged, since they are no further patients.

    A measure is NaN only where the reference leaves it undefined, and so for all.
    """

    producers: list[Producer]
    """Each method's, with no seed."""
    cases: list[str]
    values: dict[str, np.ndarray]
    given_worst: dict[str, np.ndarray]
    """Marks the values that stand in for a missing, failed or empty prediction, or for one that has no such score."""
    by_seed: dict[str, list[np.ndarray]]
    """For each measure and method, (seeds, cases)."""
    baselines: Mapping[str, str]
    """What each method is tested against. With none, each is tested against every other."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], baselines: Mapping[str, str] | None = None) -> "Scoreboard":
        """Over the cases on which any method was scored."""
        scored = {(each.pair.producer, each.pair.case): each for each in outcomes if each.status == "ok"}
        runs = list(dict.fromkeys(each.pair.producer for each in outcomes))
        producers = list(dict.fromkeys(replace(run, seed="") for run in runs))
        seeds = [[at for at, run in enumerate(runs) if replace(run, seed="") == each] for each in producers]
        cases = sorted({case for _, case in scored}, key=natural_order)

        def column(key: str) -> np.ndarray:
            rows = [[scored[m, c].number(key) if (m, c) in scored else None for c in cases] for m in runs]
            return np.array(rows, float)

        void, extent_mm = ~(column("betti0") > 0), np.fmax.reduce(column(EXTENT_COLUMN))
        values, given_worst, by_seed = {}, {}, {}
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
                by_seed[key] = [filled[own] for own in seeds]
                values[key] = np.array([each.mean(axis=0) for each in by_seed[key]])
                given_worst[key] = np.array([lacking[own].any(axis=0) for own in seeds])
        return cls(producers, cases, values, given_worst, by_seed, baselines or {})

    @property
    def methods(self) -> list[str]:
        return list(map(str, self.producers))

    def only(self, cases: Collection[str]) -> "Scoreboard":
        kept = np.array([case in cases for case in self.cases], bool)
        values, given_worst = ({key: each[key][:, kept] for key in each} for each in (self.values, self.given_worst))
        by_seed = {key: [each[:, kept] for each in own] for key, own in self.by_seed.items()}
        left = [case for case in self.cases if case in cases]
        return replace(self, cases=left, values=values, given_worst=given_worst, by_seed=by_seed)

    def samples(self, key: str) -> np.ndarray:
        """Without the cases on which the measure is undefined."""
        values = self.values.get(key, np.empty((len(self.producers), 0)))
        return values[:, ~np.isnan(values[0])]

    def seeds(self, method: str) -> int:
        return len(next(iter(self.by_seed.values()))[self.methods.index(method)])

    def seed_sd(self, key: str, method: str) -> float | None:
        """Of its seeds' means over the cases."""
        if self.seeds(method) < 2 or not self.samples(key).size:
            return None
        return float(np.nanmean(self.by_seed[key][self.methods.index(method)], axis=1).std(ddof=1))

    def intervals(self, key: str) -> list[Interval | None]:
        """Of each method's mean, at 95%."""
        limits = MEASURES[key].limits
        return [share_interval(each) if key in YES_OR_NO else mean_interval(each, limits) for each in self.samples(key)]

    def tests(self, key: str) -> list[PairedTest]:
        """Each method against its baseline; with no baselines, against each one before it."""
        samples = dict(zip(self.methods, self.samples(key), strict=True))
        is_count = key in YES_OR_NO and max(map(self.seeds, self.methods)) == 1
        name, p_of = ("McNemar", mcnemar_p) if is_count else ("Wilcoxon", wilcoxon_p)
        rivals = self.baselines.items() or [each[::-1] for each in combinations(samples, 2)]
        pairs = {(one, other): samples[one] - samples[other] for one, other in rivals if samples[one].size}
        p_values = list(map(p_of, pairs.values()))
        return [
            PairedTest(key, *pair, len(each), float(each.mean()), name, p, p_holm, *mean_interval(each) or (None, None))
            for (pair, each), p, p_holm in zip(pairs.items(), p_values, holm(p_values), strict=True)
        ]


def _known_by(key: str) -> str:
    """The column that has a value wherever a sound prediction would have one for `key`."""
    if key in FFR_ERRORS:
        return f"physiological_ffr_reference_{FFR_ERRORS[key].lower()}"
    return EXTENT_COLUMN if MEASURES[key].unit == "mm" or key == "precision" else key
