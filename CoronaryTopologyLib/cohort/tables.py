"""Writing a cohort's tables, and its worklist."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..tables import Cell, write_table
from . import reviewed, worklist
from .cases_table import FORMAT, FORMAT_COLUMN, name_columns, write_cases
from .findings_tables import LESION_COLUMNS, VESSEL_COLUMNS
from .outcome import Outcome
from .store import read_record, result_folder


def write_tables(outcomes: Sequence[Outcome], out: Path, scratch: Path) -> None:
    """Into `scratch`. The vessels and lesions are read a case at a time from what is kept under `out`."""

    def write(name: str, columns: Sequence[str], rows: Iterable[dict[str, Cell]]) -> None:
        columns = (*name_columns(outcomes), *columns, FORMAT_COLUMN)
        write_table(scratch / name, columns, (row | {FORMAT_COLUMN: FORMAT} for row in rows))

    write_cases(scratch / "cases.csv", outcomes)
    write("vessels.csv", VESSEL_COLUMNS, kept_rows(outcomes, out, "vessels"))
    write("lesions.csv", LESION_COLUMNS, kept_rows(outcomes, out, "lesions"))
    if any(each.pair.standing.reviews for each in outcomes):
        write("reviews.csv", reviewed.HISTORY_COLUMNS, reviewed.history(outcomes, out))
    worklist.write_worklist(scratch / worklist.FILE, outcomes, out)


def kept_rows(outcomes: Sequence[Outcome], out: Path, kind: str) -> Iterator[dict[str, Cell]]:
    """`kind` is `vessels` or `lesions`."""
    for pair in (each.pair for each in outcomes if each.status == "ok"):
        for row in read_record(result_folder(out, reviewed.shown(pair)))[1].get(kind, ()):
            cells = row if pair.reference else reviewed.overruled(row, pair.standing)
            yield pair.names | cells | {"review": pair.standing.verdict}
