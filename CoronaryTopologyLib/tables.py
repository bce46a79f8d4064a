"""The one place where tables come in and go out."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .outputs import staged_file
from .sheets import Sheet, sheets_of

Cell = str | float | bool | None

TITLE_ROWS = 30
FORMULA_STARTS = ("=", "+", "-", "@")
UNDEFINED = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}
INITIALS = {"sd", "std"}
SUMMARY_ROWS = {"total", "grand total", "sum", "mean", "average", "median", *INITIALS}
FLAGS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_HEADING_WORD = re.compile(r"[<>≤≥]=?(?=\s*[-−]?\d)|(?<!\w)[-−]?\d+(?:[.,–-]\d+)*\+?(?![^\W_])|[^\W_]+")
_RULE = re.compile(r":?-{3,}:?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Row:
    """A row's cells as text. A column that the table lacks reads as empty."""

    table: Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def path(self, column: str) -> Path | None:
        """The file that a cell names, relative to the table's folder, with either kind of slash."""
        return self.table.parent / Path(self[column].replace("\\", "/")).expanduser() if self[column] else None

    def flag(self, column: str) -> bool | None:
        text = self[column].lower()
        if text not in FLAGS and text not in UNDEFINED:
            raise self.error(column, "is neither true nor false")
        return FLAGS.get(text)

    def error(self, column: str, cause: str) -> InputError:
        return InputError(f"{self.table}, line {self.line}: {column} is {self[column]!r}, which {cause}.")


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    """In lower case, with an underscore between words."""
    rows: tuple[Row, ...]
    delimiter: str
    notes: tuple[str, ...] = ()

    def numbers(self, *columns: str) -> dict[str, list[float | None]]:
        """The columns' values, None where undefined. Ask for all at once: together they tell the decimal mark."""
        texts = (_number_text(row[column]) for column in columns for row in self.rows)
        plain = "".join(text for text in texts if _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text))
        marks = {mark for mark in ".," if mark in plain} or ({"."} if self.delimiter != ";" else set())
        return {column: [_number(row, column, marks) for row in self.rows] for column in columns}


def read_table(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> Table:
    """Read a CSV or a workbook as people and spreadsheets save it. Cells stay text, without the spaces around them.

    The header is the row that names the most `required` and `optional` columns. `aliases` maps other names to those.
    Blank rows, Markdown's fences and rules, repeats of the header, and last rows such as `Total` are skipped.
    """
    known = {*required, *optional}

    def names(cells: list[str]) -> list[str]:
        return _column_names(cells, known, aliases or {})

    candidates = ((sheet, line, names(cells)) for sheet in sheets_of(path) for line, cells in sheet.first(TITLE_ROWS))
    sheet, header_line, header = max(
        candidates, key=lambda each: len(known.intersection(each[2])), default=(Sheet(path), 0, [])
    )
    _check_header(path, header, required, known)
    rows = []
    for line, cells in sheet.below(header_line):
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {sheet.delimiter!r}, such as a number with a decimal comma."
            )
        if any(cells) and not _is_markup(cells) and names(cells) != header:
            named = {name: _unescaped(cell) for name, cell in zip(header, cells, strict=False) if name}
            rows.append(Row(path, line, named))
    rows, notes = _without_summaries(rows)
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    return Table(tuple(name for name in header if name), tuple(rows), sheet.delimiter, tuple(notes))


def column_name(heading: str) -> str:
    """A number keeps its decimals and its sign, as in Age < 65 or 65+."""
    return "_".join(_HEADING_WORD.findall(heading.lower()))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with staged_file(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell_text, columns))
        writer.writerows([_cell_text(row.get(column)) for column in columns] for row in rows)


def _is_markup(cells: list[str]) -> bool:
    return cells[0].startswith(("```", "~~~")) or all(_RULE.fullmatch(cell) for cell in cells if cell)


def _without_summaries(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Also returns a note on each last row that is named like a summary, whether it is kept or not."""

    def name(row: Row) -> str:
        return next(filter(None, row.cells.values()), "")

    body = list(rows)
    while body and name(body[-1]).lower().rstrip(":") in SUMMARY_ROWS:
        body.pop()
    last = rows[len(body) :]
    cases = [row for row in last if _is_case(row, body, len(last) == 1 and name(row).lower() in INITIALS)]
    notes = [
        f"{row.table.name}, line {row.line} ({name(row)}) is "
        + ("read as a case. Remove it if it sums up the rows above." if row in cases else "left out as a summary.")
        for row in last
    ]
    return body + cases, notes


def _is_case(row: Row, body: list[Row], may_be_initials: bool) -> bool:
    """It is filled in as the rows above are, and has text. Numbers alone cannot tell initials from a spread."""
    first = next((column for column, cell in row.cells.items() if cell), "")
    filled = [column for column in (body or [row])[0].cells if column != first and all(each[column] for each in body)]
    if not all(row[column] for column in filled):
        return False
    numeric = [column for column in filled if all(_NUMBER.fullmatch(_number_text(each[column])) for each in body)]
    if len(numeric) < len(filled):
        return may_be_initials or all(
            row[column] in {each[column] for each in body} for column in {*filled} - {*numeric}
        )
    if may_be_initials and numeric:
        raise row.error(
            first, "may be a case or the standard deviation of the rows above. Move a case up, or remove a summary"
        )
    return may_be_initials


def _column_names(cells: list[str], known: set[str], aliases: Mapping[str, str]) -> list[str]:
    """`Case ID`, `case-id` and `caseId` are one name. An alias yields to the name that it stands for."""
    spellings = {name.replace("_", ""): name for name in (*known, *aliases)}
    names = [spellings.get(name.replace("_", ""), name) for name in map(column_name, cells)]
    return [aliases[name] if name in aliases and aliases[name] not in names else name for name in names]


def _check_header(path: Path, header: list[str], required: Sequence[str], known: set[str]) -> None:
    found = ", ".join(name for name in header if name) or "none"
    if missing := [name for name in required if name not in header]:
        raise InputError(f"{path} has no column called {' or '.join(missing)}. Its columns are: {found}.")
    if known and not known.intersection(header):
        raise InputError(f"{path} has none of the columns {', '.join(sorted(known))}. Its columns are: {found}.")
    if repeated := sorted(name for name in known if header.count(name) > 1):
        raise InputError(f"{path} has more than one column for {' and '.join(repeated)}. Rename or remove one.")


def _number_text(cell: str) -> str:
    return cell.replace("−", "-").removesuffix("%").strip()


def _number(row: Row, column: str, decimal_marks: set[str]) -> float | None:
    text = _number_text(row[column])
    if text.lower() in UNDEFINED:
        return None
    if not _NUMBER.fullmatch(text):
        raise row.error(column, "is not a number. Correct it, or leave the cell empty")
    if _MAYBE_THOUSANDS.fullmatch(text) and decimal_marks != {text[-4]}:
        raise row.error(column, "may have a decimal mark or a thousands separator. Use one decimal mark only")
    value = float(text.replace(",", ".")) / (100 if row[column].endswith("%") else 1)
    return value if math.isfinite(value) else None


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _cell_text(value: Cell) -> str:
    if isinstance(value, str):
        return "'" + value if value.startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or not math.isfinite(value) else str(value)
