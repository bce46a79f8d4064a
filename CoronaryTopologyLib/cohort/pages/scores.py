"""One method's values of one measure, summed up."""

from dataclasses import dataclass

import numpy as np

from ...report.numbers import UNDEFINED, format_ffr
from ..measures import MEASURES, YES_OR_NO
from ..outcome import Outcome

FINE = ("specificity", "mi")


@dataclass(frozen=True)
class Score:
    mean: float | None
    sd: float | None
    """The sample SD over cases; None for one case."""
    text: str

    @classmethod
    def of(cls, key: str, sample: np.ndarray) -> "Score":
        if not len(sample):
            return cls(None, None, UNDEFINED)
        mean, sd = float(sample.mean()), float(sample.std(ddof=1)) if len(sample) > 1 else None
        if key in YES_OR_NO:
            return cls(mean, sd, f"{round(sample.sum(), 1):,g}/{len(sample):,}")
        return cls(mean, sd, " ± ".join(format_measure(key, each) for each in (mean, sd) if each is not None))


def format_interval(outcome: Outcome, prefix: str = "") -> str:
    """The row's minimum FFR, as in "0.72 (0.64 to 0.81)"."""
    ffr, low, high = (outcome.number(f"{prefix}min_ffr{end}") for end in ("", "_low", "_high"))
    return format_ffr(ffr) + ("" if low is None else f" ({format_ffr(low)} to {format_ffr(high)})")


def format_measure(key: str, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if MEASURES[key].limits[1] > 1 and key != "rvd":
        return f"{value:.2f}"
    digits = 5 if key in FINE else 3
    # Nearly perfect must not read as perfect.
    return f"{min(value, 1 - 10**-digits) if value < 1 else value:.{digits}f}".replace("-", "−")
