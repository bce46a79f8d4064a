"""A table of cases, ours or from elsewhere, ready for analysis."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.cohort.cases_table import FORMAT, FORMAT_COLUMN
from CoronaryTopologyLib.evaluation.cohort.files import composed
from CoronaryTopologyLib.evaluation.cohort.pairing import CASE_ALIASES, PRODUCER_COLUMNS, producers_of
from CoronaryTopologyLib.metrics.table import METRICS
from CoronaryTopologyLib.settings import POSITIVE_FFR
from CoronaryTopologyLib.tables import Row, Table, read_table

from .answer import LeftOut

SWEEP_COLUMN = re.compile(r"bcs_d(\d+)_l(\d+)")
NUMBERS = (*METRICS, "ffr_reference", "ffr_prediction")
SHARES = ("bcs", "bcr", "ber", "dice", "cldice", "perfused_fraction")
KEY_METRICS = ("bcs", "perfused_fraction", "bcr", "betti0", "ber", "dice", "cldice", "hd95_mm", "agreement")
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


def read_cases(path: Path) -> Cases:
    table = read_table(path, (), ("case", *PRODUCER_COLUMNS, "status", "agreement", FORMAT_COLUMN, *NUMBERS), ALIASES)
    if newer := [each for each in table.numbers(FORMAT_COLUMN)[FORMAT_COLUMN] if each and each > FORMAT]:
        raise InputError(f"{path} has format {newer[0]:g}, but this release reads up to {FORMAT}. Update the package.")
    statuses = [_status(row) for row in table.rows]
    scored = tuple(row for row, status in zip(table.rows, statuses, strict=True) if status == "ok")
    if not scored:
        raise InputError(f"{path} has no scored row: each has failed, is missing or holds no metric that we know.")
    rows = _frame(Table(table.columns, scored, table.delimiter))
    counts = Counter(statuses)
    notes = [
        f"Rows with status {each}, left out of everything: {counts[each]:,}." for each in STATUSES[1:] if counts[each]
    ]
    for column in rows.columns.intersection(SHARES):
        if 2 < rows[column].max() <= 100:
            rows[column] /= 100
            notes.append(f"{column} goes past 1, so it is read as a percentage.")
    if "agreement" not in rows and {"ffr_reference", "ffr_prediction"} <= set(rows):
        minima = rows[["ffr_reference", "ffr_prediction"]].dropna() <= POSITIVE_FFR
        rows["agreement"] = (minima["ffr_reference"] == minima["ffr_prediction"]).astype(float)
        notes.append(f"Agreement is worked out from the two FFR columns, with the threshold {POSITIVE_FFR:.2f}.")
    if "betti0" in rows and (empty := (rows["betti0"] == 0).sum()):
        notes.append(f"Empty predictions: {empty:,}. They have no distances, so an analysis that uses HD95 lacks them.")
    if "case" in rows and (patients := rows["case"].nunique()) < FEW_PATIENTS:
        notes.append(f"There are few patients ({patients}), so intervals and p values are rough.")
    if "case" in rows and (copies := rows.duplicated().sum()):
        notes.append(f"Rows that repeat an earlier row exactly, and are counted again: {copies:,}.")
    return Cases(str(path), rows, {each: counts[each] for each in STATUSES}, tuple(notes))


def _status(row: Row) -> str:
    """Without a status, a row that holds no value counts as missing."""
    status = row["status"].lower() or ("ok" if any(row[column] for column in ("agreement", *NUMBERS)) else "missing")
    if status not in STATUSES:
        raise row.error("status", f"is none of {', '.join(STATUSES)}")
    return status


def _frame(table: Table) -> pd.DataFrame:
    numeric = [column for column in table.columns if column in NUMBERS or SWEEP_COLUMN.fullmatch(column)]
    numbers = {**table.numbers(*numeric), "agreement": [row.flag("agreement") for row in table.rows]}
    frame = pd.DataFrame(numbers, dtype=float).dropna(axis="columns", how="all")
    nameless = [row for row in table.rows if not row["case"]]
    if 0 < len(nameless) < len(table.rows):
        raise nameless[0].error("case", "names no patient. Fill it in")
    names = pd.DataFrame(producers_of(table.rows)).assign(case=[composed(row["case"]) for row in table.rows])
    return frame.join(names.loc[:, (names != "").any()])
