"""Tables in Markdown and CSV."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ...tables import Cell, write_table
from ..measures import MEASURES
from .tables import Entry, PaperTable

ARROWS = {"higher": "↑", "lower": "↓"}


def heading(key: str) -> str:
    return f"{MEASURES[key].heading} {ARROWS[str(MEASURES[key].better)]}"


def markdown(tables: Sequence[PaperTable], warnings: Sequence[str] = ()) -> str:
    lines = []
    for table in tables:
        names = [table.group.replace("_", " ").capitalize()] * bool(table.group) + ["Method"]
        rows = [[*map(_escaped, names), *map(heading, table.keys)], ["---"] * len(names) + ["---:"] * len(table.keys)]
        rows += [
            [_escaped(each) for each in (section.title, method) if each]
            + [_cell(section.entries[key][at]) for key in table.keys]
            for section in table.sections
            for at, method in enumerate(section.board.methods)
        ]
        lines += [*(f"| {' | '.join(row)} |" for row in rows), "", _escaped(table.caption), ""]
    return "\n".join([*lines, *(f"- {_escaped(each)}" for each in warnings)])


def write_csv(path: Path, tables: Sequence[PaperTable]) -> None:
    """Unrounded, with each measure's mean, SD and mark in columns of their own. The intervals come last."""
    rows = []
    for table in tables:
        for section in table.sections:
            for at, method in enumerate(section.board.methods):
                row: dict[str, Cell] = {"group": table.group, "subgroup": section.subgroup} if tables[1:] else {}
                row |= {"method": method, "cases": len(section.board.cases)}
                for key, entries in section.entries.items():
                    entry = entries[at]
                    mark = "best" if entry.best else "differs" if entry.differs else ""
                    row |= {key: entry.score.mean, f"{key}_sd": entry.score.sd, f"{key}_mark": mark}
                for key, entries in section.entries.items():
                    row[f"{key}_ci_low"], row[f"{key}_ci_high"] = entries[at].interval or (None, None)
                rows.append(row)
    write_table(path, list(dict.fromkeys(column for row in rows for column in row)), rows)


def _cell(entry: Entry) -> str:
    return (f"**{entry.score.text}**" if entry.best else entry.score.text) + r" \*" * entry.differs


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", " ".join(escape(text, quote=False).split()))
