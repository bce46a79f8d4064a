"""A table's file as lines of cells, before any of them is known to be the header."""

import csv
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .errors import InputError

Line = tuple[int, list[str]]

DELIMITERS = ",;\t|"
UNSEEN = dict.fromkeys(map(ord, "\0\u200b\ufeff"))  # or one name would be two that look alike
WORKBOOKS = (".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: its text with one delimiter, or one sheet of a workbook written out as such text."""

    path: Path
    text: str = ""
    delimiter: str = ","

    def first(self, count: int) -> list[Line]:
        return list(islice(self._lines(strict=False), count))

    def below(self, line: int) -> list[Line]:
        return [each for each in self._lines(strict=True) if each[0] > line]

    def _lines(self, *, strict: bool) -> Iterator[Line]:
        reader = csv.reader(io.StringIO(self.text), delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        try:
            yield from ((reader.line_num, [cell.translate(UNSEEN).strip() for cell in cells]) for cells in reader)
        except csv.Error as error:
            raise InputError(
                f"{self.path} is not a valid CSV table ({error}). Look for a quote that is not closed."
            ) from error


def sheets_of(path: Path) -> list[Sheet]:
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise InputError(f'{path} is a kind of workbook that we cannot read. Save it as .xlsx or as "CSV UTF-8".')
    try:
        if path.suffix.lower() in WORKBOOKS:
            return _workbook(path, path.read_bytes())
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    return [Sheet(path, text, delimiter) for delimiter in DELIMITERS]


def _workbook(path: Path, content: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no cell
            book = load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # a damaged zip or XML raises many kinds
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from error
    sheets = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            text = io.StringIO()
            csv.writer(text).writerows(sheet.values)
            sheets.append(Sheet(path, text.getvalue()))
    return sheets
