"""The format of cases.csv."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..evaluation.result import Result
from ..findings.values import Break
from ..flow.values import Flow, TreeFlow
from ..metrics.parts import PART_METRICS
from ..metrics.table import METRICS
from ..outputs import FileSet, Signature
from ..settings import ARTERIES, Artery
from ..tables import Cell, write_table
from . import reviewed
from .findings_tables import CT_COLUMNS, FFR_COLUMNS
from .measures import FFR_ERRORS, MAIN_ARTERIES
from .outcome import Outcome, is_registry
from .pairing import PRODUCER_COLUMNS

FORMAT = 1
FORMAT_COLUMN = "format_version"
EXTENT_COLUMN = "reference_extent_mm"
SIDES = ("reference", "prediction")
UNREAD_MM = 30.0
"""With this much cut off from an artery's main vessel, its FFR is a stump's, and has no error to compare."""
SWEEP = {
    f"bcs_d{delta}_l{length}": (delta, length)
    for delta, length in ((1, 5), (1, 8), (2, 8), (3, 5), (3, 8), (3, 12), (3, 16), (4, 8), (5, 8), (5, 16))
}
"""The columns of --sweep, each with its δ and l."""

RANK_COLUMNS = ("review_rank", "review_priority", "review_reason")
COLUMNS = (
    *("status", "message"),
    *METRICS,
    *("ffr_reference", "ffr_prediction", "agreement"),
    *(f"ffr_{side}_{artery.lower()}" for artery in ARTERIES for side in SIDES),
    *(f"unperfused_{artery.lower()}_mm" for artery in ARTERIES),
    *("breaks", "flow_model", "flow_reference_ml_s", "flow_prediction_ml_s"),
    *("decision", "decision_reason", "decision_reference", "decision_agreement", "indeterminate"),
    *(f"physiological_ffr_{side}" for side in SIDES),
    *(f"physiological_ffr_{side}_{artery.lower()}" for artery in MAIN_ARTERIES for side in SIDES),
    *FFR_ERRORS,
    EXTENT_COLUMN,
    *RANK_COLUMNS,
    *(*FFR_COLUMNS, "cause", "doubt_codes", "lesions", "dominance", "ct_checked"),
)
REGISTRY_COLUMNS = (
    *("status", "review_rank", "decision", "decision_reason", "cause", "doubt_codes", *FFR_COLUMNS),
    *("lesions", "breaks", "dominance", "ct_checked", "ct_agreement"),
)
"""With no references these come first, and the columns that need one are left out."""
NEED_A_REFERENCE = {*METRICS, "agreement", "decision_agreement", *FFR_ERRORS} - {"betti0"}
REGION_COLUMNS = {
    f"region_{artery.lower()}_{name}": (artery, name)
    for artery in ARTERIES
    for name in ("mass_g", "ffr_reference", "ffr_prediction", "unperfused_share")
}


def values_of(result: Result, flow: Flow) -> dict[str, Cell]:
    """`flow` is under the model that the table names in `flow_model`."""
    values: dict[str, Cell] = asdict(result.metrics)
    values |= {"agreement": flow.agreement, "breaks": len(result.breaks), "flow_model": flow.model}
    for side in SIDES:
        if tree := getattr(flow, side):
            values |= {f"ffr_{side}": tree.min_ffr, f"flow_{side}_ml_s": tree.total_flow_ml_s}
            values |= {f"ffr_{side}_{artery.lower()}": each.min_ffr for artery, each in tree.territories.items()}
    for artery, territory in flow.prediction.territories.items():
        values[f"unperfused_{artery.lower()}_mm"] = territory.unperfused_mm
    for column, (artery, name) in REGION_COLUMNS.items():
        if artery in flow.regions:
            values[column] = getattr(flow.regions[artery], name)
    return values


def decision_values(flows: Flow, breaks: Sequence[Break] = ()) -> dict[str, Cell]:
    """From the physiological model's flow. A prediction with no FFR agrees with nothing."""
    prediction, reference = flows.prediction, flows.reference
    values: dict[str, Cell] = {"decision": prediction.decision, "decision_reason": prediction.decision_reason}
    values["indeterminate"] = prediction.decision == "indeterminate"
    for side in SIDES:
        if tree := getattr(flows, side):
            values[f"physiological_ffr_{side}"] = tree.min_ffr
            for artery in MAIN_ARTERIES:
                values[f"physiological_ffr_{side}_{artery.lower()}"] = tree.territories[artery].min_ffr
    if reference:
        values["decision_reference"] = reference.decision
        values["decision_agreement"] = prediction.min_ffr is not None and prediction.decision == reference.decision
        for column, artery in FFR_ERRORS.items():
            found, wanted = prediction.territories[artery].min_ffr, reference.territories[artery].min_ffr
            is_read = found is not None and not _is_a_stump(artery, prediction, breaks)
            values[column] = round(abs((found or 0) - wanted), 6) if is_read and wanted is not None else None
    return values


def is_on_main_vessel(found: Break) -> bool:
    return found.place is None or found.place.branch in ARTERIES


def _is_a_stump(artery: Artery, flow: TreeFlow, breaks: Sequence[Break]) -> bool:
    cut_off_mm = [each.cut_off_mm for each in breaks if each.territory == artery and is_on_main_vessel(each)]
    return min(max(cut_off_mm, default=0), flow.territories[artery].unperfused_mm) >= UNREAD_MM


def cohort_files(out: Path, inputs: Sequence[Path | None] = (), tables: Sequence[str] = ()) -> FileSet:
    """The tables, the pages and a comparison's `tables`. Raises at once if they could not be written after the work."""
    main = out / "cases.csv"
    files = FileSet(main, inputs=inputs, signature=Signature(main, FORMAT_COLUMN.encode()))
    files.check("summary.html", "vessels.csv", "lesions.csv", "reviews.csv", "worklist.json", *tables)
    return files


def write_cases(path: Path, outcomes: Sequence[Outcome]) -> None:
    used = {column for outcome in outcomes for column in outcome.values}
    optional = [column for column in (*CT_COLUMNS, *reviewed.COLUMNS, *reviewed.AFTER_REVIEW) if column in used]
    optional += [column for column in PART_METRICS if column in used]
    optional += [column for group in (REGION_COLUMNS, SWEEP) if used.intersection(group) for column in group]
    columns = [*COLUMNS, *optional]
    if is_registry(outcomes):
        own = (column for column in columns if column not in NEED_A_REFERENCE and "reference" not in column)
        columns = list(dict.fromkeys([*REGISTRY_COLUMNS, *own]))
    write_table(path, (*name_columns(outcomes), *columns, FORMAT_COLUMN), map(_row, outcomes))


def name_columns(outcomes: Sequence[Outcome]) -> list[str]:
    has_methods = any(outcome.pair.producer.method for outcome in outcomes)
    return ["case", *(column for column in PRODUCER_COLUMNS if has_methods or column != "method")]


def _row(outcome: Outcome) -> dict[str, Cell]:
    cells = {"status": outcome.status, "message": outcome.message, **outcome.values, FORMAT_COLUMN: FORMAT}
    return outcome.pair.names | cells
