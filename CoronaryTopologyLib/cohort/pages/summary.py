"""A cohort's tables, and its summary.html with each method apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ...input_names import without_folders
from ...metrics.parts import PART_METRICS
from ...outputs import FileSet, writing
from ...report.kinds import KINDS
from ...report.numbers import format_ffr
from ...settings import ARTERIES, POSITIVE_FFR
from ..agreement import DECISIONS, References, decision_counts
from ..comparison.plain import heading
from ..comparison.tables import PaperTable
from ..groups import Groups
from ..measures import MEASURES
from ..outcome import Outcome, count_line, defined, is_registry
from ..tables import write_tables
from . import case_pages, charts
from .charts import Boxes, Scatter
from .registry import registry_context
from .scores import Score, format_interval, format_measure
from .templating import write_page
from .wording import caveats, flow_note, headline, reviews_line

BOXED = ("dice", "hd95_mm", "cldice", "bcs", "perfused_fraction", "betti0_error")
UNNAMED = "Predictions"


def write_cohort(outcomes: Sequence[Outcome], files: FileSet, notes: Sequence[str] = ()) -> None:
    with writing(files) as (scratch,):
        write_summary(outcomes, files, scratch, notes)


def write_summary(
    outcomes: Sequence[Outcome],
    files: FileSet,
    scratch: Path,
    notes: Sequence[str] = (),
    tables: Sequence[PaperTable] = (),
    groups: Groups | None = None,
) -> None:
    """With a comparison's `tables`, the means are theirs. Otherwise they are over the scored rows."""
    outcomes = [each.for_files(files.main, *files.inputs) for each in outcomes]
    notes = [without_folders(each, files.inputs) for each in notes]
    out = files.folder
    write_tables(outcomes, out, scratch)
    verdicts = sorted({str(each.values.get("review") or "not yet") for each in outcomes if each.status == "ok"})
    rows = sorted(outcomes, key=_rank if is_registry(outcomes) else _badness)
    context = {
        "counts": count_line(outcomes),
        "notes": [*notes, *([] if tables else caveats(outcomes))],
        "rows": rows,
        "problems": sorted((each for each in outcomes if each.status != "ok"), key=lambda each: each.status),
        "warned": [each for each in outcomes if each.status == "ok" and each.message],
        "method_names": list(dict.fromkeys(map(method_of, outcomes))),
        "reviews": reviews_line(outcomes),
        "verdicts": [] if verdicts == ["not yet"] else verdicts,
        "has_reports": any(case_pages.report_link(each, out) for each in outcomes),
        "report_link": partial(case_pages.report_link, out=out),
    }
    if is_registry(outcomes):
        template, own = "registry.html", registry_context(outcomes, out)
    else:
        template, own = "cohort.html", _scores_context(outcomes, tables, groups)
    case_pages.write_case_pages(outcomes, rows, out, scratch)
    write_page(scratch / "summary.html", template, "list_script.html", context | own | HELPERS)


def _scores_context(outcomes: Sequence[Outcome], tables: Sequence[PaperTable], groups: Groups | None) -> dict[str, Any]:
    scored = [each for each in outcomes if each.status == "ok"]
    by_method: dict[str, list[Outcome]] = defaultdict(list)
    for each in scored:
        by_method[method_of(each)].append(each)
    samples = _compared(tables[0]) if tables else _scored(by_method)
    return {
        "headline": headline(by_method, Counter(map(method_of, outcomes)), tables[0] if tables else None),
        "cases": len({each.pair.case for each in outcomes}),
        "tables": tables,
        "groups": groups.labels if groups else {},
        "by_method": by_method,
        "scores": {key: {name: Score.of(key, each) for name, each in by.items()} for key, by in samples.items()},
        "sizes": {key: {name: len(each) for name, each in by.items()} for key, by in samples.items()},
        "boxes": {key: Boxes.of(samples[key]) for key in BOXED if key in samples},
        "scatters": {
            "ffr": Scatter.of(scored, ("physiological_ffr_reference", "physiological_ffr_prediction"), (0.7, 1)),
            "overlap": Scatter.of(scored, ("dice", "perfused_fraction"), (0.8, 1)),
        },
        "references": References.of(scored),
        "flow_note": flow_note(scored),
        "regions": [
            (name, artery, *row)
            for name, own in by_method.items()
            for artery in ARTERIES
            if (row := _region(own, artery))
        ],
    }


def method_of(outcome: Outcome) -> str:
    """A study's seeds are taken together."""
    return str(replace(outcome.pair.producer, seed="")) or UNNAMED


def _compared(table: PaperTable) -> dict[str, dict[str, np.ndarray]]:
    board = table.sections[0].board
    return {key: dict(zip(board.methods, board.samples(key), strict=True)) for key in board.values}


def _scored(by_method: dict[str, list[Outcome]]) -> dict[str, dict[str, np.ndarray]]:
    samples = {key: {name: np.array(defined(own, key)) for name, own in by_method.items()} for key in MEASURES}
    return {key: by for key, by in samples.items() if any(map(len, by.values()))}


def _rank(outcome: Outcome) -> tuple[bool, float]:
    return outcome.status != "ok", outcome.number("review_rank") or 0


def _badness(outcome: Outcome) -> tuple[float, ...]:
    values = (outcome.number(key) for key in ("decision_agreement", "perfused_fraction", "bcs"))
    lost_mm = outcome.breaks[0].cut_off_mm if outcome.breaks else 0
    return outcome.status != "ok", *(1 if value is None else value for value in values), -lost_mm


def _region(scored: Sequence[Outcome], artery: str) -> tuple[float, ...]:
    """The rows in which both masks perfuse it, and their mean FFRs and error; then all rows' unperfused share."""
    prefix = f"region_{artery.lower()}"
    ffr = np.array(
        [[each.number(f"{prefix}_ffr_{side}") for side in ("reference", "prediction")] for each in scored], float
    )
    both = ffr[~np.isnan(ffr).any(axis=1)]
    if not len(both):
        return ()
    return (
        len(both),
        *both.mean(axis=0),
        np.abs(np.diff(both)).mean(),
        fmean(defined(scored, f"{prefix}_unperfused_share")),
    )


HELPERS = {
    **{"measures": MEASURES, "parts": PART_METRICS, "decisions": DECISIONS, "threshold": POSITIVE_FFR},
    **{"charts": charts, "pages": case_pages, "heading": heading, "method_of": method_of},
    **{"decision_counts": decision_counts, "format_measure": format_measure, "format_ffr": format_ffr},
    **{"good": KINDS["preserved"].colour, "bad": KINDS["breaks"].colour, "format_interval": format_interval},
}
