"""A cohort in the terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from rich.table import Column, Table
from rich.text import Text

from ...metrics.table import METRICS
from ...progress import Progress
from ...report.console import console, error_console, progress_bar, warn
from ...report.numbers import format_ffr
from ...report.wording import DISCLAIMER, format_metric
from ..agreement import References
from ..comparison.plain import heading
from ..comparison.tables import PaperTable
from ..files import listing
from ..measures import MEASURES
from ..outcome import Outcome, count_line, defined, is_registry
from .registry import causes_of, registry_headline
from .wording import caveats, decisions_line, reviews_line

LISTED_PROBLEMS = 10
LOG_LINES = 20


@contextmanager
def logged_progress() -> Iterator[Progress]:
    """A bar in a terminal, and a line now and then in a job's log."""
    logged: set[int] = set()

    def log(fraction: float, step: str) -> None:
        if (stage := int(fraction * LOG_LINES)) not in logged:
            logged.add(stage)
            error_console.print(f"{fraction:4.0%} {step}", soft_wrap=True)

    with progress_bar() as bar:
        yield bar if error_console.is_terminal else log


def print_outcomes(outcomes: Sequence[Outcome], out: Path) -> None:
    _warn_of([each for each in outcomes if each.status != "ok"])
    for caveat in caveats(outcomes):
        warn(caveat)
    lines = [_count(outcomes), *(_registry_lines(outcomes) if is_registry(outcomes) else ())]
    for key in ("dice", "bcs", "perfused_fraction"):
        if values := defined(outcomes, key):
            lines.append(f"{METRICS[key].label}: mean {format_metric(key, fmean(values))} over {len(values):,} rows.")
    if agreed := defined(outcomes, "agreement"):
        lines.append(f"{MEASURES['agreement'].label}: {sum(agreed):,.0f} of {len(agreed):,} rows.")
        lines += [*References.of(outcomes).sentences(), decisions_line(outcomes)]
    if reviews := reviews_line(outcomes):
        lines.append(f"Reviews: {reviews}")
    lines.append(f"Wrote {out / 'summary.html'}, with cases.csv, vessels.csv and lesions.csv beside it.")
    console.print(*lines, DISCLAIMER, sep="\n", soft_wrap=True)


def print_comparison(table: PaperTable, outcomes: Sequence[Outcome], out: Path) -> None:
    """A row for each measure, since a terminal is narrow."""
    _warn_of([each for each in outcomes if each.status == "error"])
    (section,) = table.sections
    shown = Table("", *(Column(Text(method), overflow="fold") for method in section.board.methods), box=None)
    for key, entries in section.entries.items():
        cells = (Text(each.score.text + " *" * each.differs, "bold" if each.best else "") for each in entries)
        shown.add_row(heading(key), *cells)
    console.print(shown)
    wrote = f"Wrote table.tex, table.md, table.csv, comparison.json, the figures, cases.csv and summary.html in {out}."
    console.print(table.caption, _count(outcomes), wrote, DISCLAIMER, sep="\n", soft_wrap=True)


def print_repairs(outcomes: Sequence[Outcome], table: Path) -> None:
    done = [each for each in outcomes if each.status == "ok"]
    _warn_of([each for each in outcomes if each.status != "ok"], table.name)
    if guessed := sum(bool(each.values["guesses"]) for each in done):
        warn(f"In {guessed:,} of the masks the width of a join is a guess, so no FFR beyond it is called negative.")
    shown = Table(Column("Case", overflow="fold"), "Joined", "Left", "Breaks", "Before", "After", box=None)
    for each in done:
        values = each.values
        counts = values["joined"], values["refused"], f"{values['breaks_before']} to {values['breaks_after']}"
        states = (
            f"{values[f'decision_{side}']}, {format_ffr(each.number(f'min_ffr_{side}'))}"
            for side in ("before", "after")
        )
        shown.add_row(*(Text(str(cell)) for cell in (each.pair, *counts, *states)))
    changed = sum(each.values["decision_before"] != each.values["decision_after"] for each in done)
    reused = sum(each.reused for each in done)
    console.print(shown)
    console.print(
        f"{len(done):,} of {len(outcomes):,} masks are in {table.parent}, {reused:,} of them from an earlier run.",
        f"Decisions that changed: {changed:,}. {table.name} has each case and artery, before and after.",
        DISCLAIMER,
        sep="\n",
        soft_wrap=True,
    )


def _registry_lines(outcomes: Sequence[Outcome]) -> Iterator[str]:
    yield registry_headline(outcomes)
    if causes := causes_of(outcomes):
        yield f"Causes of those undecided: {', '.join(f'{each.code} {each.first:,}' for each in causes)}."
    waiting = [each for each in outcomes if each.status == "ok" and not each.pair.standing.is_settled]
    if waiting := sorted(waiting, key=lambda each: each.number("review_rank") or 0):
        yield f"To review, in this order: {listing([str(each.pair) for each in waiting])}."


def _warn_of(problems: Sequence[Outcome], table: str = "cases.csv") -> None:
    for each in sorted(problems, key=lambda each: each.status)[:LISTED_PROBLEMS]:
        warn(each.message if each.status == "missing" else f"Case {each.pair} failed. {each.message}")
    if len(problems) > LISTED_PROBLEMS:
        warn(f"{table} lists {len(problems) - LISTED_PROBLEMS:,} more that failed or are missing.")


def _count(outcomes: Sequence[Outcome]) -> str:
    reused = sum(each.reused for each in outcomes)
    return f"{count_line(outcomes)}." + (f" {reused:,} kept from an earlier run." if reused else "")
