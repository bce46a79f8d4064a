"""Tables in LaTeX. They need no package, and take booktabs' rules where it is loaded."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from math import ceil
from string import ascii_letters
from unicodedata import normalize

from ..measures import MEASURES
from .tables import Entry, PaperTable, Section

# What fits the text block of the article and llncs classes.
COLUMNS, HEADING_CHARACTERS, NAME_CHARACTERS, FLOAT_ROWS = 4, 12, 12, 36

ARROWS = {"higher": r"$\uparrow$", "lower": r"$\downarrow$"}
RULES = "".join(rf"\providecommand{{\{place}rule}}{{\hline}}" for place in ("top", "mid", "bottom"))
GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "λ": "lambda", "μ": "mu", "σ": "sigma"}
SYMBOLS = {
    **{special: "\\" + special for special in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "*": "{*}",
        "`": "{}`",
        "\0": "{}",
        '"': r"\texttt{\char34}",
    },
    **{
        "±": r"$\pm$",
        "−": "$-$",
        "–": "--",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "×": r"$\times$",
        "ß": r"\ss{}",
        "ø": r"\o{}",
    },
    **{letter: f"$\\{name}$" for letter, name in GREEK.items()},
}
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def escaped(text: str) -> str:
    """Text that compiles, and prints as typed."""
    unjoined = re.sub("-(?=-)", "-\0", normalize("NFC", " ".join(text.split())))  # or two hyphens make a dash
    return "".join(map(_character, unjoined))


def _character(each: str) -> str:
    if each in SYMBOLS or each.isascii():
        return SYMBOLS.get(each, each if each.isprintable() else "")
    parts = normalize("NFD", each)
    if parts[0] in ascii_letters and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return rf"\ifdefined\Umathchar {each}\else(U+{ord(each):04X})\fi{{}}"  # pdfLaTeX would stop at it


def latex(tables: Sequence[PaperTable]) -> str:
    return "\n".join(line for number, table in enumerate(tables) for line in _floats(table, number))


def _floats(table: PaperTable, number: int) -> Iterator[str]:
    """Measures that do not fit the width go on below, and rows that do not fit the page in another table."""
    methods = table.sections[0].board.methods
    widest = max(1, COLUMNS - ceil((max(map(len, methods)) - NAME_CHARACTERS) / NAME_CHARACTERS))
    columns = ceil(len(table.keys) / ceil(len(table.keys) / min(widest, COLUMNS)))
    blocks = [
        (table.keys[at : at + columns], each) for at in range(0, len(table.keys), columns) for each in table.sections
    ]
    per_float = max(1, FLOAT_ROWS // (len(methods) + 2))
    for first in range(0, len(blocks), per_float):
        label = "tab:comparison" + (f"-{number}-{first // per_float}" if number or first else "")
        yield from (r"\begin{table}[tbp]", RULES, r"\centering")
        yield rf"\caption{{{escaped('The table before, continued.' if first else table.caption)}}}\label{{{label}}}"
        yield from (r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}", rf"\begin{{tabular}}{{l{'r' * columns}}}")
        headed: Sequence[str] = ()
        for keys, section in blocks[first : first + per_float]:
            if keys != headed:
                yield from (r"\midrule" if headed else r"\toprule", _row(["Method", *map(_heading, keys)], columns))
            headed = keys
            yield from _body(section, keys, columns)
        yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}", "")


def _body(section: Section, keys: Sequence[str], columns: int) -> Iterator[str]:
    yield r"\midrule"
    if section.title:
        yield rf"\multicolumn{{{columns + 1}}}{{l}}{{\textit{{{escaped(section.title)}}}}} \\"
    for at, method in enumerate(section.board.methods):
        name = "{}" * method.startswith("(") + escaped(method)  # booktabs' rules may take a bracket for their own
        yield _row([name, *(_cell(section.entries[key][at]) for key in keys)], columns)


def _row(cells: list[str], columns: int) -> str:
    return " & ".join(cells + [""] * (columns + 1 - len(cells))) + r" \\"


def _heading(key: str) -> str:
    info = MEASURES[key]
    lines = [escaped(line) for line in textwrap.wrap(info.heading, HEADING_CHARACTERS, break_long_words=False)]
    lines[-1] += " " + ARROWS[str(info.better)]
    return lines[0] if len(lines) == 1 else r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _cell(entry: Entry) -> str:
    text = escaped(entry.score.text)
    return (rf"\textbf{{{text}}}" if entry.best else text) + r"\rlap{$^{*}$}" * entry.differs
