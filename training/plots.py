"""What the figures of the statistics and of the perturbation study share."""

import numpy as np
from matplotlib.axes import Axes

from CoronaryTopologyLib.report.kinds import KINDS

AGREES, DISAGREES = KINDS["preserved"].colour, KINDS["breaks"].colour


def scatter_by_decision(axes: Axes, x: np.ndarray, y: np.ndarray, agreement: np.ndarray) -> None:
    size, alpha = (28, 0.75) if len(x) < 500 else (9, 0.45)
    for value, colour, marker, label in (
        (1, AGREES, "o", "Same side of 0.80"),
        (0, DISAGREES, "X", "Other side of 0.80"),
    ):
        chosen = agreement == value
        axes.scatter(x[chosen], y[chosen], size, colour, marker=marker, alpha=alpha, linewidths=0, label=label)


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    return axes
