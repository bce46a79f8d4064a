"""A table of cases, ours or from elsewhere, ready for analysis."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from CoronaryTopologyLib.cohort.cases_table import FORMAT, FORMAT_COLUMN
from CoronaryTopologyLib.cohort.files import composed
from CoronaryTopologyLib.cohort.pairing import CASE_ALIASES, PRODUCER_COLUMNS, producers_of
from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.metrics.table import METRICS, SHARE
from CoronaryTopologyLib.settings import POSITIVE_FFR
from CoronaryTopologyLib.tables import Row, Table, column_name, read_table

from .answer import LeftOut

SWEEP_COLUMN = re.compile(r"bcs_d(\d+)_l(\d+)")
FLOW_MODELS = {
    "calibrated": "Same side of 0.80 is the paper's FFR agreement, in its calibrated model, which says nothing about a "
    "patient. It is not the physiological decision.",
    "physiological": "FFR and its side of 0.80 are the physiological model's, and do not compare with the paper's.",
}
NUMBERS = (*METRICS, "ffr_reference", "ffr_prediction")
SHARES = [key for key, info in METRICS.items() if info.limits == SHARE and not info.unit]
LIMITS = {key: info.limits for key, info in METRICS.items()} | dict.fromkeys(
    ("ffr_reference", "ffr_prediction"), (0, 1.05)
)
"""A measured FFR can pass 1 slightly."""
ROUNDING = 1e-6
KEY_METRICS = ("bcs", "perfused_fraction", "bcr", "betti0", "ber", "dice", "cldice", "hd95_mm", "agreement")
RESULT_KEYS = ("metric", "against", "difference", "test", "p", "mean", "sd", "rows", "pairs", "patients")
STATUSES = ("ok", "error", "missing")
MIN_PATIENTS = 5
FEW_PATIENTS = 20
ALIASES = CASE_ALIASES | {
    **dict.fromkeys(("β0", "beta0", "b0"), "betti0"),
    **dict.fromkeys(("ffr_ref", "ffr_gt", "reference_ffr"), "ffr_reference"),
    **dict.fromkeys(("ffr_pred", "predicted_ffr"), "ffr_prediction"),
    **{"dsc": "dice", "hd95": "hd95_mm", "assd": "assd_mm", "model": "backbone", "agree": "agreement"},
}


@dataclass(frozen=True, eq=False)
class Cases:
    name: str
    rows: pd.DataFrame
    """The scored rows. `agreement` is 1 or 0, an undefined value is NaN, and a column with no values is absent."""
    statuses: dict[str, int]
    notes: tuple[str, ...] = ()
    by: str = "loss"
    """The column whose values are compared."""

    @property
    def plural(self) -> str:
        return (
            f"{self.by}{'es' * (self.by == 'loss') or 's'}" if self.by in PRODUCER_COLUMNS else f"values of {self.by}"
        )

    @property
    def grouping(self) -> list[str]:
        """The columns that tell one row of the main table from another."""
        columns = ["method"] * ("method" in self.rows) + ["backbone", "loss"]
        return columns + [self.by] * (self.by not in columns)

    def having(self, *columns: str, min_patients: int = MIN_PATIENTS) -> pd.DataFrame:
        """The rows with a value in all of `columns`, if they are enough."""
        if lacking := [column for column in columns if column not in self.rows]:
            raise LeftOut(f"{self.name} has no values for {', '.join(lacking)}.")
        return enough(self.rows.dropna(subset=list(columns)), min_patients)


def enough(rows: pd.DataFrame, min_patients: int = MIN_PATIENTS) -> pd.DataFrame:
    count = rows["case"].nunique() if "case" in rows else len(rows)
    if count < min_patients:
        raise LeftOut(f"It needs values from at least {min_patients} patients, and has {count}.")
    return rows


def run_columns(rows: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The named columns of the run, with empty text where the table has none."""
    return rows.reindex(columns=list(names)).astype(object).fillna("")


def read_cases(path: Path, by: str | None = None) -> Cases:
    """By default losses are compared; methods, if there are some and the loss does not vary."""
    by = by and ALIASES.get(column_name(by), column_name(by))
    if by in ("case", "status", "agreement", *NUMBERS, *RESULT_KEYS):
        raise InputError(f"--by {by} cannot be compared. Name a column that says what made a row, such as backbone.")
    table = read_table(
        path,
        [by] if by else [],
        ("case", *PRODUCER_COLUMNS, "status", "agreement", "flow_model", FORMAT_COLUMN, *NUMBERS),
        ALIASES,
    )
    if newer := [each for each in table.numbers(FORMAT_COLUMN)[FORMAT_COLUMN] if each and each > FORMAT]:
        raise InputError(f"{path} has format {newer[0]:g}, but this release reads up to {FORMAT}. Update the package.")
    statuses = [_status(row) for row in table.rows]
    scored = tuple(row for row, status in zip(table.rows, statuses, strict=True) if status == "ok")
    if not scored:
        raise InputError(f"{path} has no scored row: each has failed, is missing or holds no metric that we know.")
    rows = _frame(Table(table.columns, scored, table.delimiter), by)
    by = by or ("method" if "method" in rows and ("loss" not in rows or rows["loss"].nunique() < 2) else "loss")
    counts = Counter(statuses)
    notes = [
        f"Rows with status {each}, left out of everything: {counts[each]:,}." for each in STATUSES[1:] if counts[each]
    ]
    notes += _as_fractions(rows, scored)
    notes += [FLOW_MODELS[each] for each in FLOW_MODELS if any(row["flow_model"] == each for row in scored)]
    if "agreement" not in rows and {"ffr_reference", "ffr_prediction"} <= set(rows):
        minima = rows[["ffr_reference", "ffr_prediction"]].dropna() <= POSITIVE_FFR
        rows["agreement"] = (minima["ffr_reference"] == minima["ffr_prediction"]).astype(float)
        notes.append(f"Each side of {POSITIVE_FFR:.2f} is worked out from the two FFR columns.")
    if "betti0" in rows and (empty := (rows["betti0"] == 0).sum()):
        notes.append(f"Empty predictions: {empty:,}. They have no distances, so an analysis that uses HD95 lacks them.")
    if "case" in rows and (patients := rows["case"].nunique()) < FEW_PATIENTS:
        notes.append(f"There are few patients ({patients}), so intervals and p values are rough.")
    if "case" in rows and (copies := rows.duplicated().sum()):
        notes.append(f"Rows that repeat an earlier row exactly, and are counted again: {copies:,}.")
    return Cases(path.name, rows, {each: counts[each] for each in STATUSES}, (*table.notes, *notes), by)


def _as_fractions(frame: pd.DataFrame, rows: tuple[Row, ...]) -> list[str]:
    """Divides columns of percentages, and refuses a value that its metric cannot have. Returns notes."""
    notes = []
    for column in frame.select_dtypes(float).columns.drop("agreement", errors="ignore"):
        values, (low, high) = frame[column], LIMITS.get(column, SHARE)
        small = values[(values > 0) & (values <= 1)]
        if (column in SHARES or SWEEP_COLUMN.fullmatch(column)) and (values > 2).sum() > len(small):
            high, frame[column] = 100, values / 100
            doubt = f" That makes line {rows[small.index[0]].line} under 1%: check it." if len(small) else ""
            notes.append(f"{column} goes past 1, so it is read as a percentage.{doubt}")
        if len(wrong := values.index[(values < low - ROUNDING) | (values > high + ROUNDING)]):
            span = f"{low:g} or more" if math.isinf(high) else f"from {low:g} to {int(high)}"
            raise rows[wrong[0]].error(column, f"cannot be: it must be {span}. Correct it, or leave the cell empty")
    return notes


def _status(row: Row) -> str:
    """Without a status, a row that holds no value counts as missing."""
    status = row["status"].lower() or ("ok" if any(row[column] for column in ("agreement", *NUMBERS)) else "missing")
    if status not in STATUSES:
        raise row.error("status", f"is none of {', '.join(STATUSES)}")
    return status


def _frame(table: Table, by: str | None) -> pd.DataFrame:
    numeric = [column for column in table.columns if column in NUMBERS or SWEEP_COLUMN.fullmatch(column)]
    numbers = {**table.numbers(*numeric), "agreement": [row.flag("agreement") for row in table.rows]}
    frame = pd.DataFrame(numbers, dtype=float).dropna(axis="columns", how="all")
    nameless = [row for row in table.rows if not row["case"]]
    if 0 < len(nameless) < len(table.rows):
        raise nameless[0].error("case", "names no patient. Fill it in")
    names = pd.DataFrame(producers_of(table.rows)).assign(case=[composed(row["case"]) for row in table.rows])
    if by and by not in PRODUCER_COLUMNS:
        names[by] = [row[by] for row in table.rows]
    return frame.join(names.loc[:, (names != "").any()])
