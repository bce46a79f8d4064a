"""The numbers behind a summary's charts. They are SVG made by templates/cohort_charts.html, so names stay text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from ...settings import ARTERIES
from ..outcome import Outcome

BIN_MM, BINS = 20, 8
SIDE_BRANCHES = "Branches"
STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    @classmethod
    def over(cls, values: Sequence[float] | np.ndarray, least_step: float = 0.001) -> "Axis":
        """Round numbers that span the values in about four steps."""
        low, high = float(np.min(values)), float(np.max(values))
        rough = max((high - low) / 4, least_step)
        step = next(size for each in STEPS if (size := each * 10 ** floor(log10(rough))) >= rough)
        first, last = floor(round(low / step, 6)), ceil(round(high / step, 6))
        if first == last:
            first, last = (first - 1, last) if first else (0, 1)
        return cls([round(at * step, 6) for at in range(first, last + 1)])

    def at(self, value: float) -> float:
        """From 0 to 100."""
        return round(100 * (float(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


@dataclass(frozen=True)
class Boxes:
    axis: Axis
    quartiles: dict[str, list[float]]
    """By method: the lowest value, the three quartiles and the highest, as places on the axis."""

    @classmethod
    def of(cls, samples: Mapping[str, np.ndarray]) -> "Boxes":
        values = np.concatenate(list(samples.values()))
        axis = Axis.over(values, 1 if values.max() > 1 and not (values % 1).any() else 0.001)
        five = {method: np.quantile(each, np.linspace(0, 1, 5)) for method, each in samples.items() if len(each)}
        return cls(axis, {method: list(map(axis.at, each)) for method, each in five.items()})


@dataclass(frozen=True)
class Scatter:
    """Every method's is drawn on the axes of all."""

    columns: tuple[str, str]
    axis: Axis

    @classmethod
    def of(cls, scored: Sequence[Outcome], columns: tuple[str, str], include: Sequence[float]) -> "Scatter | None":
        points = _points(scored, columns)
        return cls(columns, Axis.over([*np.ravel(points), *include])) if points else None

    def dots(self, outcomes: Sequence[Outcome], *, agreeing: bool) -> str:
        """One SVG path for all, which a browser draws far faster than a circle for each."""
        chosen = [each for each in outcomes if bool(each.values.get("decision_agreement")) == agreeing]
        places = {f"M{self.axis.at(x)} {100 - self.axis.at(y):.1f}h.1": None for x, y in _points(chosen, self.columns)}
        return "".join(places)


def _points(outcomes: Sequence[Outcome], columns: tuple[str, str]) -> list[tuple[float, float]]:
    pairs = ((each.number(columns[0]), each.number(columns[1])) for each in outcomes)
    return [(x, y) for x, y in pairs if x is not None and y is not None]


def break_map(outcomes: Sequence[Outcome]) -> dict[str, list[int]]:
    """The predictions with a break in each stretch from the ostium, by main vessel. The last has all beyond it."""
    counts: dict[str, list[int]] = {vessel: [0] * BINS for vessel in (*ARTERIES, SIDE_BRANCHES)}
    for outcome in outcomes:
        for vessel, at in {
            (SIDE_BRANCHES if each.branch else each.artery, min(int(each.from_ostium_mm // BIN_MM), BINS - 1))
            for each in outcome.breaks
        }:
            counts[vessel][at] += 1
    return counts
