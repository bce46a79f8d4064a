"""The two ways of splitting ImageCAS."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

from CoronaryTopologyLib.errors import InputError

from .cases import ROLE_OF_WORD, ScanListing

CASE_COUNT = 1000
FIRST_TEST_CASE = 751


def with_paper_split(listing: ScanListing) -> ScanListing:
    """Cases 751 to 1000 are for testing."""
    if any(int(case.name) > CASE_COUNT for case in listing.cases):
        problem = (
            "The paper's split needs ImageCAS's IDs from 1 to 1000. For the older release, give its workbook with "
            "--split; for other data laid out like ImageCAS, list the files in a CSV."
        )
        return replace(listing, problems=(*listing.problems, problem))
    cases = tuple(replace(case, role="test") if int(case.name) >= FIRST_TEST_CASE else case for case in listing.cases)
    return _noting_absent(replace(listing, cases=cases), CASE_COUNT - len(cases))


def with_workbook_split(listing: ScanListing, workbook: Path, fold: int) -> ScanListing:
    """The workbook has a sheet for each release's IDs; the one that knows the most of these cases is used."""
    names = {case.name for case in listing.cases}
    words = max(_read_sheets(workbook, f"Split-{fold}"), key=lambda sheet: len(names & sheet.keys()))
    cases = tuple(replace(case, role=ROLE_OF_WORD.get(words.get(case.name, ""))) for case in listing.cases)
    problems = [
        f"{case.name} is not marked Training, Val or Testing under Split-{fold} of {workbook}."
        for case in cases
        if case.role is None
    ]
    listing = replace(listing, cases=cases, problems=(*listing.problems, *problems))
    return _noting_absent(listing, len(words.keys() - names))


def _noting_absent(listing: ScanListing, count: int) -> ScanListing:
    note = f"{count} cases of the split are not in the folder, so this is not the published split."
    return replace(listing, notes=(*listing.notes, note)) if count else listing


def _read_sheets(workbook: Path, column: str) -> list[dict[str, str]]:
    """For each sheet that has the column: its cell for each ID, in lower case."""
    from openpyxl import load_workbook
    from openpyxl.utils.exceptions import InvalidFileException

    try:
        book = load_workbook(workbook, data_only=True)
    except (OSError, KeyError, BadZipFile, InvalidFileException) as error:
        raise InputError(f"Cannot read {workbook} as ImageCAS's .xlsx split workbook: {error}") from error
    sheets = []
    for sheet in book.worksheets:
        rows = (["" if cell is None else str(cell).strip().lower() for cell in row] for row in sheet.values)
        if header := next((row for row in rows if {"filename", column.lower()} <= set(row)), None):
            name, role = header.index("filename"), header.index(column.lower())
            sheets.append({row[name]: row[role] for row in rows if row[name]})
    if not sheets:
        raise InputError(f"{workbook} has no sheet with the columns FileName and {column}.")
    return sheets
