"""A cohort in the terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from ..evaluation.cohort.outcome import Outcome, count_empty, count_line, defined
from ..metrics.table import METRICS
from ..progress import Progress
from .console import console, error_console, progress_bar, warn
from .wording import DISCLAIMER, format_metric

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
    problems = [each for each in outcomes if each.status != "ok"]
    for each in sorted(problems, key=lambda each: each.status)[:LISTED_PROBLEMS]:
        warn(each.message if each.status == "missing" else f"Case {each.pair} failed. {each.message}")
    if len(problems) > LISTED_PROBLEMS:
        warn(f"cases.csv lists {len(problems) - LISTED_PROBLEMS:,} more that failed or are missing.")
    if empty := count_empty(outcomes):
        warn(f"Empty predictions: {empty:,}. They count as Dice 0, BCS 0 and a wrong decision, and have no distances.")
    reused = sum(each.reused for each in outcomes)
    lines = [f"{count_line(outcomes)}." + (f" {reused:,} kept from an earlier run." if reused else "")]
    for key in ("dice", "bcs", "perfused_fraction"):
        if values := defined(outcomes, key):
            lines.append(f"{METRICS[key].label}: mean {format_metric(key, fmean(values))} over {len(values):,} rows.")
    if agreed := defined(outcomes, "agreement"):
        lines.append(f"The FFR decision agrees with the reference's in {sum(agreed):,.0f} of {len(agreed):,} rows.")
    console.print(
        *lines, f"Wrote {out / 'cases.csv'} and {out / 'summary.html'}.", DISCLAIMER, sep="\n", soft_wrap=True
    )
