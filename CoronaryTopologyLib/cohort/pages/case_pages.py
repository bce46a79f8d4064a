"""A page for each case of a cohort, with the methods' trees side by side."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from ...report.kinds import KINDS
from ...report.numbers import format_ffr, format_position
from ...report.palette import ARTERY_COLOURS, PREDICTION_COLOUR, UNREAD_COLOUR
from ..files import natural_order
from ..measures import MEASURES
from ..outcome import Outcome
from ..store import file_name, read_record, result_folder
from .scores import format_measure
from .templating import TEMPLATES

FOLDER = "cases"
MARGIN_MM = 8
MARKED_BREAKS = 30
VIEWS = {"From the front": np.array([[-1, 0, 0], [0, 0, -1]]), "From the left": np.array([[0, -1, 0], [0, 0, -1]])}
"""From RAS to the page's right and down. They share their height."""


def page_link(case: str) -> str:
    return quote(file_name(case) + ".html", errors="surrogateescape")


def write_case_pages(outcomes: Sequence[Outcome], out: Path, scratch: Path) -> None:
    """Into `scratch`, from the results that are kept under `out`."""
    by_case = defaultdict(list)
    for each in outcomes:
        by_case[each.pair.case].append(each)
    cases = sorted(by_case, key=natural_order)
    (scratch / FOLDER).mkdir()
    for before, case, after in zip([None, *cases], cases, [*cases[1:], None], strict=False):
        page = _page(by_case[case], out, {"Previous": before, "Next": after})
        (scratch / FOLDER / f"{file_name(case)}.html").write_text(page, encoding="utf-8", errors="replace")


def _page(outcomes: list[Outcome], out: Path, neighbours: dict[str, str | None]) -> str:
    sketches = [
        read_record(result_folder(out, each.pair))[1].get("sketch") if each.status == "ok" else None
        for each in outcomes
    ]
    lines = (line for sketch in filter(None, sketches) for side in sketch["lines"].values() for line in side)
    points = np.array([point for line in lines for point in line["points"]] or [[0, 0, 0]])
    return TEMPLATES.get_template("cohort_case.html").render(
        case=outcomes[0].pair.case,
        rows=list(zip(outcomes, sketches, strict=True)),
        reference=next((each for each in outcomes if each.values.get("decision_reference")), None),
        neighbours={word: page_link(case) for word, case in neighbours.items() if case is not None},
        views=[(name, view, _box(points, view)) for name, view in VIEWS.items()],
        paths=_paths,
        project=lambda point, view: (view @ point).round(1).tolist(),
        colours={
            **ARTERY_COLOURS,
            None: PREDICTION_COLOUR,
            "reference": UNREAD_COLOUR,
            "break": KINDS["breaks"].colour,
        },
        marked=MARKED_BREAKS,
        measures=MEASURES,
        format_measure=format_measure,
        format_ffr=format_ffr,
        format_position=format_position,
    )


def _box(points: np.ndarray, view: np.ndarray) -> list[int]:
    """Left, top, width and height."""
    flat = points @ view.T
    return np.rint([*flat.min(axis=0) - MARGIN_MM, *np.ptp(flat, axis=0) + 2 * MARGIN_MM]).astype(int).tolist()


def _paths(lines: list[dict[str, Any]], view: np.ndarray) -> dict[str | None, str]:
    """One SVG path for each artery, and one under None for all that is not perfused."""
    paths: dict[str | None, str] = defaultdict(str)
    for line in lines:
        paths[line["artery"]] += "M" + " ".join(f"{each:g}" for each in (line["points"] @ view.T).ravel().tolist())
    return paths
