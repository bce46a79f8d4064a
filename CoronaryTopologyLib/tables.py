"""The one place where CSV tables come in and go out."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .errors import InputError
from .outputs import staged_file

Cell = str | float | bool | None

DELIMITERS = ",;\t|"
TITLE_ROWS = 30
FORMULA_STARTS = ("=", "+", "-", "@")
UNDEFINED = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}
SUMMARY_ROWS = {"total", "grand total", "sum", "mean", "average", "median", "sd", "std"}
FLAGS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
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

    def numbers(self, *columns: str) -> dict[str, list[float | None]]:
        """The columns' values, None where undefined. Ask for all at once: together they tell the decimal mark."""
        texts = (_number_text(row[column]) for column in columns for row in self.rows)
        plain = "".join(text for text in texts if _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text))
        marks = {mark for mark in ".," if mark in plain} or ({"."} if self.delimiter != ";" else set())
        return {column: [_number(row, column, marks) for row in self.rows] for column in columns}


def read_table(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> Table:
    """Read a table as people and spreadsheets save it. Cells stay text, without the spaces around them.

    The header is the row that names the most `required` and `optional` columns. `aliases` maps other names to those.
    Blank rows, repeats of the header, and last rows such as `Total` or `Mean` are skipped.
    """
    text = _read_text(path)
    known = {*required, *optional}
    try:
        delimiter, header_line, header = _find_header(text, known, aliases or {})
        _check_header(path, header, required, known)
        records = [each for each in _records(text, delimiter, strict=True) if each[0] > header_line]
    except csv.Error as error:
        raise InputError(f"{path} is not a valid CSV table ({error}). Look for a quote that is not closed.") from error
    rows = []
    for line, cells in records:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {delimiter!r}, such as a number with a decimal comma."
            )
        if any(cells) and _column_names(cells, known, aliases or {}) != header:
            named = {name: _unescaped(cell) for name, cell in zip(header, cells, strict=False) if name}
            rows.append(Row(path, line, named))
    while rows and next(filter(None, rows[-1].cells.values()), "").lower().rstrip(":") in SUMMARY_ROWS:
        rows.pop()
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    return Table(tuple(name for name in header if name), tuple(rows), delimiter)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with staged_file(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell_text, columns))
        writer.writerows([_cell_text(row.get(column)) for column in columns] for row in rows)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _records(text: str, delimiter: str, *, strict: bool = False) -> Iterable[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _find_header(text: str, known: set[str], aliases: Mapping[str, str]) -> tuple[str, int, list[str]]:
    candidates = (
        (delimiter, line, _column_names(cells, known, aliases))
        for delimiter in DELIMITERS
        for line, cells in islice(_records(text, delimiter), TITLE_ROWS)
    )
    return max(candidates, key=lambda each: len(known.intersection(each[2])), default=(",", 0, []))


def _column_names(cells: list[str], known: set[str], aliases: Mapping[str, str]) -> list[str]:
    """`Case ID`, `case-id` and `caseId` are one name. An alias yields to the name that it stands for."""
    spellings = {name.replace("_", ""): name for name in (*known, *aliases)}
    words = [re.findall(r"[^\W_]+", cell.lower()) for cell in cells]
    names = [spellings.get("".join(each), "_".join(each)) for each in words]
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
