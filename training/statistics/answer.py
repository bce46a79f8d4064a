"""What an analysis hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from CoronaryTopologyLib.cohort.measures import MEASURES
from CoronaryTopologyLib.metrics.table import METRICS

Record = dict[str, Any]

LABELS = {
    **{key: info.heading for key, info in METRICS.items()},
    "agreement": MEASURES["agreement"].label,
    "ffr_reference": "Reference FFR",
    "ffr_prediction": "Predicted FFR",
}


class LeftOut(Exception):
    """An analysis cannot be done on this table. The message is the reason."""


@dataclass(frozen=True)
class Listing:
    """A table of the output. `name` is the name of its files."""

    name: str
    caption: str
    records: list[Record]
    folded: bool = False
    """Closed at first in the report."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    used: pd.DataFrame
    """The rows that it rests on."""
    headline: str
    values: Record
    """Its part of stats.json."""
    tables: list[Listing]
    figures: dict[str, Callable[[], Figure]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def size_of(rows: pd.DataFrame) -> Record:
    return {"rows": len(rows), "patients": rows["case"].nunique() if "case" in rows else None}


def interval_text(record: Record, key: str, spec: str = ".2f") -> str:
    return f"{record[key]:{spec}} [{record['ci_low']:{spec}}, {record['ci_high']:{spec}}]".replace("-", "−")
