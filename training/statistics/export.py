"""Writing stats.json, the tables, the figures and the report."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
import statsmodels

from CoronaryTopologyLib import __version__
from CoronaryTopologyLib.outputs import FileSet, Signature, writing
from CoronaryTopologyLib.report.html import figure_uri, render
from CoronaryTopologyLib.tables import write_table

from . import typesetting
from .analyses import Section
from .answer import Listing, Record, size_of
from .cases import Cases

FORMAT = 1
VERSIONS = {"coronary-topology": __version__} | {
    each.__name__: each.__version__ for each in (np, pd, scipy, statsmodels)
}


def write_statistics(cases: Cases, sections: Sequence[Section], out: Path, inputs: Sequence[Path | None] = ()) -> None:
    tables: dict[str, list[Listing]] = {}
    pictures: dict[str, list[str]] = {}
    main = out / "stats.json"
    with writing(FileSet(main, others=_earlier_files(out), inputs=inputs, signature=Signature(main))) as (scratch,):
        for section in sections:
            if answer := section.answer:
                tables[section.key] = [
                    replace(each, records=_plain(each.records)) for each in answer.tables if each.records
                ]
                for table in tables[section.key]:
                    write_table(scratch / f"{table.name}.csv", list(table.records[0]), table.records)
                    (scratch / f"{table.name}.tex").write_text(typesetting.latex(table), encoding="utf-8")
                figures = {name: draw() for name, draw in answer.figures.items()}
                for name, figure in figures.items():
                    figure.savefig(scratch / f"{name}.pdf")
                pictures[section.key] = [figure_uri(figure) for figure in figures.values()]
        context = {"cases": cases, "sections": sections, "tables": tables, "pictures": pictures, "versions": VERSIONS}
        page = render("statistics.html", **context, size_of=size_of, typesetting=typesetting)
        (scratch / "report.html").write_text(page, encoding="utf-8")
        files = sorted(file.name for file in scratch.iterdir())
        text = json.dumps(_document(cases, sections) | {"files": files}, indent=2, allow_nan=False)
        (scratch / "stats.json").write_text(text + "\n", encoding="utf-8")


def _earlier_files(out: Path) -> set[str]:
    try:
        return set(map(str, json.loads((out / "stats.json").read_bytes())["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _document(cases: Cases, sections: Sequence[Section]) -> Record:
    source = {"table": cases.name, **size_of(cases.rows), "statuses": cases.statuses, "notes": cases.notes}
    document: Record = {"format": FORMAT, "input": source, "versions": VERSIONS}
    for section in sections:
        if answer := section.answer:
            document[section.key] = {**size_of(answer.used), "notes": answer.notes, **answer.values}
        else:
            document[section.key] = {"left_out": section.left_out}
    return _plain(document)


def _plain(value: Any) -> Any:
    """Python's own types, with None for what is undefined."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
