"""The figures of a cohort's summary."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from ..evaluation.cohort.outcome import Outcome, defined
from ..metrics.table import METRICS
from ..settings import POSITIVE_FFR
from .kinds import KINDS
from .palette import UNPERFUSED_COLOUR

AGREES, DISAGREES = KINDS["preserved"].colour, KINDS["breaks"].colour
HISTOGRAMS = ("dice", "bcs", "perfused_fraction", "cldice", "hd95_mm", "betti0")
BINS = 20


def distributions_figure(scored: Sequence[Outcome]) -> Figure | None:
    columns = {key: values for key in HISTOGRAMS if (values := defined(scored, key))}
    if not columns:
        return None
    rows = (len(columns) + 2) // 3
    figure = Figure(figsize=(10, 2.4 * rows), layout=ConstrainedLayoutEngine(wspace=0.06, hspace=0.08))
    for at, (key, values) in enumerate(columns.items(), 1):
        axes = plain(figure.add_subplot(rows, 3, at))
        axes.hist(values, _bin_edges(key, min(values), max(values)), color=AGREES, edgecolor="white", linewidth=0.5)
        info = METRICS[key]
        axes.set(
            xlabel=f"{info.label} ({info.unit})" if info.unit else info.label, ylabel="Rows" if at % 3 == 1 else ""
        )
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=key == "betti0", steps=[1, 2, 5, 10]))
    return figure


def ffr_figure(scored: Sequence[Outcome]) -> Figure | None:
    keys = ("agreement", "ffr_reference", "ffr_prediction", "dice", "perfused_fraction")
    agreement, reference, prediction, dice, perfused = np.array(
        [[each.number(key) for each in scored] for key in keys], float
    )
    if np.isnan(agreement).all():
        return None
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = map(plain, figure.subplots(1, 2))
    scatter_by_decision(left, reference, prediction, agreement)
    low = np.nanmin([*reference, *prediction, POSITIVE_FFR]) - 0.05
    left.set(xlabel="Minimum FFR, reference", ylabel="Minimum FFR, prediction", xlim=(low, 1.01), ylim=(low, 1.01))
    for line in (left.axhline, left.axvline):
        line(POSITIVE_FFR, color=UNPERFUSED_COLOUR, linewidth=1, linestyle="--", zorder=0)
    scatter_by_decision(right, dice, perfused, agreement)
    right.set(xlabel="Dice", ylabel="Perfused fraction", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    figure.legend(*right.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return figure


def scatter_by_decision(axes: Axes, x: np.ndarray, y: np.ndarray, agreement: np.ndarray) -> None:
    size, alpha = (28, 0.75) if len(x) < 500 else (9, 0.45)
    for value, colour, marker, label in (
        (1, AGREES, "o", "Decision agrees"),
        (0, DISAGREES, "X", "Decision disagrees"),
    ):
        chosen = agreement == value
        axes.scatter(x[chosen], y[chosen], size, colour, marker=marker, alpha=alpha, linewidths=0, label=label)


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _bin_edges(key: str, lowest: float, highest: float) -> list[float]:
    if key == "betti0":
        step = int(highest // BINS) + 1
        return (np.arange(0, max(highest, 4) + step + 1, step) - 0.5).tolist()
    return np.linspace(0.5 if 0.5 <= lowest <= highest <= 1 else 0, max(highest, 1), BINS + 1).tolist()
