"""The figures of the statistics report."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from CoronaryTopologyLib.report.palette import UNPERFUSED_COLOUR as GREY

from ..plots import AGREES, DISAGREES, plain, scatter_by_decision
from .answer import LABELS, Record, interval_text

PAIRED_PANELS = ("bcs", "perfused_fraction", "betti0", "dice", "bcr", "agreement")


def dice_against_bcs(rows: pd.DataFrame, good_dice: float, poor_bcs: float) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = plain(figure.subplots())
    dice, bcs, agreement = rows.reindex(columns=["dice", "bcs", "agreement"]).to_numpy().T
    hidden = f"Dice ≥ {good_dice:.2f}, BCS < {poor_bcs:.2f}"
    axes.fill_between([good_dice, 1], 0, poor_bcs, color=DISAGREES, alpha=0.12, linewidth=0, label=hidden)
    undecided = np.isnan(agreement)
    axes.scatter(dice[undecided], bcs[undecided], 14, GREY, linewidths=0)
    if not undecided.all():
        scatter_by_decision(axes, dice, bcs, agreement)
    axes.set(xlabel="Dice", ylabel="BCS", xlim=(min(dice.min(), good_dice) - 0.03, 1.01), ylim=(-0.03, 1.03))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def agreement_by_quartile(groups: dict[str, Record]) -> Figure:
    figure = Figure(figsize=(0.6 + 3.2 * len(groups), 3.4), layout="constrained")
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (name, group) in zip(map(plain, panels), groups.items(), strict=True):
        names = [f"Q{each['quartile']}\n≤ {each['bcs_to']:.2f}" for each in group["quartiles"]]
        bars = axes.bar(names, [each["agreement"] for each in group["quartiles"]], color=AGREES)
        axes.bar_label(bars, fmt="{:.1%}", padding=2)
        axes.set(title=f"{name.capitalize()}, {group['rows']:,} rows", xlabel="BCS quartile", ylim=(0, 1.09))
    panels[0].set_ylabel(LABELS["agreement"])
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def forest(effects: dict[str, Record]) -> Figure:
    figure = Figure(figsize=(7.5, 1 + 0.4 * len(effects)), layout="constrained")
    axes = plain(figure.subplots())
    for at, (term, effect) in enumerate(effects.items()):
        colour = DISAGREES if term == "bcs" else AGREES
        axes.plot([effect["ci_low"], effect["ci_high"]], [at, at], color=colour)
        axes.plot(effect["odds_ratio"], at, "s", color=colour)
        axes.text(
            1.02,
            at,
            interval_text(effect, "odds_ratio", ".2f" if effect["ci_high"] < 1000 else ".2g"),
            transform=axes.get_yaxis_transform(),
            va="center",
        )
    axes.axvline(1, color=GREY, linewidth=1, zorder=0)
    axes.set_yticks(range(len(effects)), [LABELS[term] for term in effects])
    axes.set(xscale="log", xlabel="Odds ratio of the wrong side of 0.80 per SD, with 95% interval")
    axes.set_ylim(len(effects) - 0.5, -0.5)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(
        MaxNLocator(8, steps=[1, 2, 5, 10])
        if high / low < 5
        else LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,))
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    return figure


def paired_differences(by: str, by_row: list[Record], by_patient: list[Record]) -> Figure:
    tested = list(dict.fromkeys(test["metric"] for test in by_row))
    metrics = [each for each in PAIRED_PANELS if each in tested] or tested
    pairs = list(dict.fromkeys((test[by], test["against"]) for test in by_row))
    columns = min(3, len(metrics))
    rows = -(-len(metrics) // columns)
    figure = Figure(figsize=(10, 0.4 + rows * (0.9 + 0.3 * len(pairs))), layout="constrained")
    panels = {metric: plain(figure.add_subplot(rows, columns, at)) for at, metric in enumerate(metrics, 1)}
    for at, (metric, axes) in enumerate(panels.items()):
        names = [f"{name} − {against}" if at % columns == 0 else "" for name, against in pairs]
        axes.set_yticks(range(len(pairs)), names, parse_math=False)
        axes.set(title=LABELS[metric], ylim=(len(pairs) - 0.5, -0.5))
        axes.axvline(0, color=GREY, linewidth=1, zorder=0)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    for test, averaged in zip(by_row, by_patient, strict=True):
        if test["metric"] in panels:
            axes, at = panels[test["metric"]], pairs.index((test[by], test["against"]))
            axes.plot([test["ci_low"], test["ci_high"]], [at, at], color=AGREES)
            axes.plot(test["difference"], at, "o", color=AGREES, mfc=AGREES if averaged["significant"] else "white")
    key = [
        Line2D([], [], marker="o", color=AGREES, label="Significant by patient, after Holm"),
        Line2D([], [], marker="o", color=AGREES, mfc="white", label="Not significant"),
    ]
    figure.legend(handles=key, loc="outside upper center", ncols=2, frameon=False)
    return figure
