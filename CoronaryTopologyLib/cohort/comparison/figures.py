"""A comparison's figures, sized for a paper's page."""

import textwrap
import warnings
from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...report.kinds import KINDS
from ..methods import method_of
from ..outcome import Outcome
from ..pages.charts import BIN_MM, BINS, break_map
from ..paired_tests import ALPHA
from ..scoreboard import Scoreboard
from .plain import heading

PAGE_INCHES, ROW_INCHES, PANELS_ACROSS = 7.0, 0.24, 4
INK = KINDS["preserved"].colour
# Publishers refuse Type 3 fonts. A method's name may hold a dollar sign.
STYLE = {"font.size": 8, "axes.titlesize": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}


@rc_context(STYLE)  # type: ignore[arg-type]
def comparison_figures(board: Scoreboard, keys: Sequence[str], outcomes: Sequence[Outcome]) -> dict[str, Figure]:
    keys = [key for key in keys if board.samples(key).size]
    figures = {"scores": _scores(board, keys)} if keys else {}
    if keys and board.tests(keys[0]):
        figures["differences"] = _differences(board, keys)
    return figures | {"breaks": _breaks(board, outcomes)}


@rc_context(STYLE)  # type: ignore[arg-type]
def write_pdf(figure: Figure, path: Path) -> None:
    """With no date, so that the same numbers give the same file."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(path, metadata={"CreationDate": None})


def _scores(board: Scoreboard, keys: Sequence[str]) -> Figure:
    figure, panels = _panels(board.methods, keys, "Each case, and the mean with its 95% confidence interval")
    offsets = np.random.default_rng(0).uniform(-0.25, 0.25, len(board.cases))
    for key, axes in zip(keys, panels, strict=True):
        for row, (sample, interval) in enumerate(zip(board.samples(key), board.intervals(key), strict=True)):
            axes.plot(sample, row + offsets[: len(sample)], ".", color="0.7", markersize=3, markeredgewidth=0)
            _draw_interval(axes, row, sample.mean(), interval)
    return figure


def _differences(board: Scoreboard, keys: Sequence[str]) -> Figure:
    rows = [f"{test.method} − {test.against}" for test in board.tests(keys[0])]
    note = f"Mean paired difference with its 95% confidence interval; filled if p ≤ {ALPHA} after Holm's correction"
    figure, panels = _panels(rows, keys, note)
    for key, axes in zip(keys, panels, strict=True):
        axes.axvline(0, color="0.6", linewidth=0.6)
        for row, test in enumerate(board.tests(key)):
            interval = None if test.ci_low is None or test.ci_high is None else (test.ci_low, test.ci_high)
            _draw_interval(axes, row, test.difference, interval, filled=test.p_holm <= ALPHA)
    return figure


def _breaks(board: Scoreboard, outcomes: Sequence[Outcome]) -> Figure:
    scored = [each for each in outcomes if each.status == "ok"]
    shares = []
    for method in board.methods:
        own = [each for each in scored if method_of(each.pair.producer) == method]
        counts = break_map(own)
        shares.append(100 * np.array(list(counts.values())) / max(1, len(own)))
    figure, panels = _grid(len(shares), len(counts))
    for method, share, axes in zip(board.methods, shares, panels, strict=True):
        edges = BIN_MM * np.arange(BINS + 1), np.arange(len(counts) + 1) - 0.5
        cells = axes.pcolormesh(*edges, share, cmap="Oranges", vmin=0, vmax=max(1, np.max(shares)))
        axes.set(title=textwrap.fill(method, 20), xticks=edges[0][:-1:2], ylim=(len(counts) - 0.5, -0.5))
        axes.set_yticks(range(len(counts)), list(counts))
    figure.colorbar(cells, ax=panels, label="With a break (%)", aspect=12)
    figure.supxlabel("Distance from the ostium (mm); the last stretch has all beyond it", fontsize=8)
    return figure


def _panels(rows: Sequence[str], keys: Sequence[str], note: str) -> tuple[Figure, list[Axes]]:
    figure, panels = _grid(len(keys), len(rows))
    for key, axes in zip(keys, panels, strict=True):
        axes.set(title=heading(key), ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks(range(len(rows)), rows)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(note, fontsize=8)
    return figure, panels


def _grid(count: int, rows_in_each: int) -> tuple[Figure, list[Axes]]:
    across = min(count, PANELS_ACROSS)
    down = ceil(count / across)
    figure = Figure(figsize=(PAGE_INCHES, 0.25 + down * (0.55 + ROW_INCHES * rows_in_each)), layout="constrained")
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _draw_interval(
    axes: Axes, row: int, mean: float, interval: tuple[float, float] | None, *, filled: bool = True
) -> None:
    if interval:
        axes.plot(interval, [row, row], color=INK, linewidth=1.2)
    axes.plot(mean, row, "o", color=INK, markersize=4, markerfacecolor=INK if filled else "white")
