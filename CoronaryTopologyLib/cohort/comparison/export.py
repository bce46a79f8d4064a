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
from ..methods import method_of
from ..pages.summary import write_cohort, write_summary
from ..scoreboard import Scoreboard
from .plain import markdown, write_csv
from .records import pair_records, score_records
from .values import MethodComparison

FORMAT = 1
FILES = ("table.tex", "table.md", "table.csv", "comparison.json", "scores.pdf", "differences.pdf", "breaks.pdf")


def write_comparison(found: MethodComparison, files: FileSet) -> None:
    """Writes FILES and the pages."""
    from .figures import write_pdf  # matplotlib is slow to load

    if not found.board.cases:
        write_cohort(found.outcomes, replace(files, others=FILES), found.notes)  # earlier tables are of another run
        first = next(each for each in found.outcomes if each.status == "error")
        raise InputError(f"No prediction could be scored; {files.main} says why of each. {first.message}")
    notes = [without_folders(each, files.inputs) for each in found.notes]
    texts = {"table.tex": found.latex(), "table.md": markdown(found.tables)}
    texts["comparison.json"] = json.dumps(_document(found, notes), indent=2, allow_nan=False) + "\n"
    with writing(files) as (scratch,):
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8", errors="replace")
        write_csv(scratch / "table.csv", found.full_tables)
        for name, figure in found.figures().items():
            write_pdf(figure, scratch / f"{name}.pdf")
        write_summary(found.outcomes, files, scratch, notes, found.full_tables, found.groups)


def _document(found: MethodComparison, notes: Sequence[str]) -> dict[str, Any]:
    board, references = found.board, References.of(found.outcomes)
    void = board.given_worst["dice"]
    return {
        "format": FORMAT,
        "versions": {"coronary-topology": __version__},
        "methods": board.methods,
        "baselines": dict(board.baselines),
        "notes": notes,
        "given_worst": {
            method: [case for case, marked in zip(board.cases, marks, strict=True) if marked]
            for method, marks in zip(board.methods, void, strict=True)
        },
        "references": asdict(references) | {"agreement_tells_nothing": references.agreement_tells_nothing},
        "decisions": {
            method: decision_counts([each for each in found.outcomes if method_of(each.pair.producer) == method])
            for method in board.methods
        },
        **_results(board, board.values),
        "groups": [
            {"group": table.group, "subgroup": section.subgroup, **_results(section.board, table.keys)}
            for table in found.full_tables[1:]
            for section in table.sections
        ],
    }


def _results(board: Scoreboard, keys: Collection[str]) -> dict[str, Any]:
    return {"cases": board.cases, "scores": score_records(board, keys), "pairs": pair_records(board, keys)}
