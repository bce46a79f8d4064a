"""Writing a comparison's files."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from ... import __version__
from ...errors import InputError
from ...input_names import without_folders
from ...outputs import FileSet, writing
from ..agreement import References, decision_counts
from ..groups import Groups
from ..outcome import Outcome
from ..pages.scores import Score
from ..pages.summary import write_cohort, write_summary
from ..scoreboard import Scoreboard
from .latex import latex
from .plain import markdown, write_csv
from .tables import PaperTable, paper_tables

FORMAT = 1
FILES = ("table.tex", "table.md", "table.csv", "comparison.json")


def write_comparison(
    outcomes: Sequence[Outcome],
    files: FileSet,
    keys: Sequence[str],
    groups: Groups | None,
    notes: Sequence[str],
    left_out: int,
) -> PaperTable:
    """Writes FILES and the pages, and returns the table of all cases. `left_out` counts cases with no outcome."""
    board = Scoreboard.of(outcomes)
    if not board.cases:
        write_cohort(outcomes, replace(files, others=FILES), notes)  # earlier tables would describe another run
        first = next(each for each in outcomes if each.status == "error")
        raise InputError(f"No prediction could be scored; {files.main} says why of each. {first.message}")
    lost = len({each.pair.case for each in outcomes}) - len(board.cases)
    causes = {"that only some methods predicted": left_out, "on which no method could be scored": lost}
    remarks = [f"Cases {cause} are left out ({count:,})." for cause, count in causes.items() if count]
    tables = paper_tables(board, outcomes, keys, groups, remarks)
    notes = [without_folders(each, files.inputs) for each in notes]
    text = json.dumps(_document(tables, outcomes, notes), indent=2, allow_nan=False) + "\n"
    with writing(files) as (scratch,):
        for name, content in (("table.tex", latex(tables)), ("table.md", markdown(tables)), ("comparison.json", text)):
            (scratch / name).write_text(content, encoding="utf-8", errors="replace")
        write_csv(scratch / "table.csv", tables)
        write_summary(outcomes, files, scratch, notes, tables, groups)
    return tables[0]


def _document(tables: Sequence[PaperTable], outcomes: Sequence[Outcome], notes: Sequence[str]) -> dict[str, Any]:
    board, references = tables[0].sections[0].board, References.of(outcomes)
    void = board.given_worst["dice"]
    return {
        "format": FORMAT,
        "versions": {"coronary-topology": __version__},
        "methods": board.methods,
        "notes": notes,
        "given_worst": {
            method: [case for case, marked in zip(board.cases, marks, strict=True) if marked]
            for method, marks in zip(board.methods, void, strict=True)
        },
        "references": asdict(references) | {"agreement_tells_nothing": references.agreement_tells_nothing},
        "decisions": {
            method: decision_counts([each for each in outcomes if each.pair.producer.method == method])
            for method in board.methods
        },
        **_results(board, board.values),
        "groups": [
            {"group": table.group, "subgroup": section.subgroup, **_results(section.board, table.keys)}
            for table in tables[1:]
            for section in table.sections
        ],
    }


def _results(board: Scoreboard, keys: Collection[str]) -> dict[str, Any]:
    scores = []
    for key in keys:
        for method, sample in zip(board.methods, board.samples(key), strict=True):
            score = Score.of(key, sample)
            scores.append({"metric": key, "method": method, "mean": score.mean, "sd": score.sd, "cases": len(sample)})
    pairs = [asdict(test) for key in keys for test in board.tests(key)]
    return {"cases": board.cases, "scores": scores, "pairs": pairs}
