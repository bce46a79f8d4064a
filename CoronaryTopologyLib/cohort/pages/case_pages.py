"""A page for each case of a cohort, with the methods' trees side by side."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ...report.kinds import KINDS
from ...report.numbers import format_ffr, format_position
from ...report.palette import ARTERY_COLOURS, PREDICTION_COLOUR, UNREAD_COLOUR
from ..measures import MEASURES
from ..outcome import Outcome
from ..reviewed import shown
from ..store import REPORT, file_name, read_record, result_folder
from . import drawing
from .scores import format_interval, format_measure
from .templating import write_page

FOLDER = "cases"
COLOURS: dict[str | None, str] = dict(ARTERY_COLOURS.items())
COLOURS |= {None: PREDICTION_COLOUR, "reference": UNREAD_COLOUR}
COLOURS |= {"break": KINDS["breaks"].colour, "narrowing": "#1c2430"}
HELPERS = {
    **{"drawing": drawing, "colours": COLOURS, "measures": MEASURES, "format_measure": format_measure},
    **{"format_ffr": format_ffr, "format_interval": format_interval, "format_position": format_position},
}


def page_link(case: str) -> str:
    return _link(file_name(case) + ".html")


def report_link(outcome: Outcome, out: Path) -> str:
    """From `out`; empty if the row has no report."""
    report = result_folder(out, shown(outcome.pair)) / REPORT
    return _link(report.relative_to(out).as_posix()) if outcome.status == "ok" and report.is_file() else ""


def write_case_pages(outcomes: Sequence[Outcome], listed: Sequence[Outcome], out: Path, scratch: Path) -> None:
    """Into `scratch`, from the results that are kept under `out`. They follow one another as they are `listed`."""
    by_case = defaultdict(list)
    for each in outcomes:
        by_case[each.pair.case].append(each)
    cases = list(dict.fromkeys(each.pair.case for each in listed))
    (scratch / FOLDER).mkdir()
    for before, case, after in zip([None, *cases], cases, [*cases[1:], None], strict=False):
        own = by_case[case]
        sketches = [
            read_record(result_folder(out, shown(each.pair)))[1].get("sketch") if each.status == "ok" else None
            for each in own
        ]
        context = {
            **{"case": case, "page": file_name(case), "before": before, "after": after, "page_link": page_link},
            "rows": [(each, sketch, report_link(each, out)) for each, sketch in zip(own, sketches, strict=True)],
            "reference": next((each for each in own if each.values.get("decision_reference")), None),
            "views": drawing.views_of(list(filter(None, sketches))),
        }
        page = scratch / FOLDER / f"{file_name(case)}.html"
        write_page(page, "cohort_case.html", "case_script.html", context | HELPERS)


def _link(path: str) -> str:
    return quote(path, errors="surrogateescape")
