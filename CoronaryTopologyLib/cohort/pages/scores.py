"""One method's values of one measure, summed up."""

from dataclasses import dataclass

import numpy as np

from ...report.numbers import UNDEFINED
from ..measures import MEASURES, YES_OR_NO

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
            return cls(mean, sd, f"{sample.sum():,.0f}/{len(sample):,}")
        return cls(mean, sd, " ± ".join(format_measure(key, each) for each in (mean, sd) if each is not None))


def format_measure(key: str, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if MEASURES[key].limits[1] > 1 and key != "rvd":
        return f"{value:.2f}"
    digits = 5 if key in FINE else 3
    # Nearly perfect must not read as perfect.
    return f"{min(value, 1 - 10**-digits) if value < 1 else value:.{digits}f}".replace("-", "−")
