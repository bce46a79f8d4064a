"""Tables in LaTeX. They need no package, and take booktabs' rules where it is loaded."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from math import ceil
from string import ascii_letters
from unicodedata import normalize

from ...metrics.table import SHARE
from ...report.numbers import UNDEFINED
from ..measures import MEASURES, YES_OR_NO
from ..pages.scores import FINE
from .tables import Entry, PaperTable, Section

# What fits one column of a two-column article, which is narrower than IEEE's or CVPR's.
COLUMNS, HEADING_CHARACTERS, NAME_CHARACTERS, FLOAT_LINES = 4, 8, 15, 40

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
    columns = ceil(len(table.keys) / ceil(len(table.keys) / COLUMNS))
    blocks = [
        (table.keys[at : at + columns], each) for at in range(0, len(table.keys), columns) for each in table.sections
    ]
    lines = sum(max(len(_wrapped(name)), 1 + table.intervals) for name in table.sections[0].board.methods)
    per_float = max(1, FLOAT_LINES // (lines + 3))
    for first in range(0, len(blocks), per_float):
        label = "tab:comparison" + (f"-{number}-{first // per_float}" if number or first else "")
        yield from (r"\begin{table}[tbp]", RULES, r"\centering")
        yield rf"\caption{{{escaped('The table before, continued.' if first else table.caption)}}}\label{{{label}}}"
        yield r"\smallskip\footnotesize\setlength{\tabcolsep}{0pt}\renewcommand{\arraystretch}{1.1}"
        yield rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}l{'c' * columns}@{{\ }}}}"
        headed: Sequence[str] = ()
        for keys, section in blocks[first : first + per_float]:
            if keys != headed:
                yield from (r"\midrule" if headed else r"\toprule", _row(["Method", *map(_heading, keys)], columns))
            headed = keys
            yield from _body(section, keys, columns, table.intervals)
        yield from (r"\bottomrule", r"\end{tabular*}", r"\end{table}", "")


def _body(section: Section, keys: Sequence[str], columns: int, intervals: bool) -> Iterator[str]:
    """A study's losses stand under their backbone."""
    cells = [_cells(key, section.entries[key], intervals) for key in keys]
    titles = [
        ", ".join(filter(None, (section.title, each.method * bool(each.loss), each.backbone)))
        for each in section.board.producers
    ]
    for at, (producer, title) in enumerate(zip(section.board.producers, titles, strict=True)):
        if not at or title != titles[at - 1]:
            yield r"\midrule"
            if title:
                yield rf"\multicolumn{{{columns + 1}}}{{l}}{{\textit{{{escaped(title)}}}}} \\"
        name = _stacked([escaped(line) for line in _wrapped(producer.loss or producer.method)], "t", "l")
        yield _row(["{}" * name.startswith("(") + name, *(each[at] for each in cells)], columns)  # for booktabs' rules


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(name, NAME_CHARACTERS - min(6, sum(each.isupper() or each in "mw" for each in name) // 2))


def _row(cells: list[str], columns: int) -> str:
    return " & ".join(cells + [""] * (columns + 1 - len(cells))) + r" \\"


def _stacked(lines: list[str], level: str, alignment: str) -> str:
    inner = r"\\".join(lines)
    return inner if len(lines) == 1 else rf"\begin{{tabular}}[{level}]{{{alignment}}}{inner}\end{{tabular}}"


def _heading(key: str) -> str:
    info, unit = MEASURES[key], "%" if _is_percentage(key) else MEASURES[key].unit
    lines = [escaped(line) for line in textwrap.wrap(info.label, HEADING_CHARACTERS, break_long_words=False)]
    lines[-1] += r"\," + ARROWS[str(info.better)]
    return _stacked([*lines, *[escaped(f"({unit})")] * bool(unit)], "t", "c")


def _is_percentage(key: str) -> bool:
    """As the field prints Dice, and two characters shorter."""
    info = MEASURES[key]
    return key in YES_OR_NO or (info.limits == SHARE and info.better == "higher" and key not in FINE)


def _cells(key: str, entries: Sequence[Entry], intervals: bool) -> list[str]:
    """No number has more than about three digits, so that no column grows wide."""
    scale = 100 if _is_percentage(key) else 1
    largest = scale * max(abs(value or 0) for each in entries for value in (each.score.mean, each.score.sd))
    digits = 1 if scale == 100 or largest >= 10 else 4 if key in FINE else 3 if MEASURES[key].limits[1] == 1 else 2

    def number(value: float) -> str:
        shown = min(scale * value, 99.9) if scale == 100 and value < 1 else scale * value  # nearly perfect is not 100
        return escaped(f"{shown:.{digits if value < 100 else 0}f}".replace("-", "−"))

    def cell(entry: Entry) -> str:
        if entry.score.mean is None:
            return escaped(UNDEFINED)
        mean = rf"\textbf{{{number(entry.score.mean)}}}" if entry.best else number(entry.score.mean)
        mark = r"\rlap{$^{*}$}" * entry.differs
        if intervals and entry.interval:
            return _stacked([mean + mark, rf"\scriptsize {'--'.join(map(number, entry.interval))}"], "t", "c")
        if intervals or entry.score.sd is None or key in YES_OR_NO:
            return mean + mark
        return rf"{mean}{{\scriptsize$\pm${number(entry.score.sd)}}}{mark}"

    return list(map(cell, entries))
