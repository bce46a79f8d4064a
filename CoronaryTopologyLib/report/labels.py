"""Labels that keep clear of the markers, of one another and, where they can, of the vessels."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.spatial import KDTree

FONT_PT = 10
HALO = [withStroke(linewidth=3, foreground="white")]
_ANGLES = np.radians(45 + 30 * np.arange(12))
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
REACHES_EM = (1.6, 2.3, 3.2, 4.2, 5.6, 7.2)
MARKER_EM = 0.7
EDGE = 0.6  # from the middle of a label, as a share of its size
LETTER_EM = 0.36
"""Half a letter's width."""
COVERS_A_MARK = 1000.0
COVERS_A_VESSEL = 3.0
"""Costs, against 1 for each em that a label stands off."""


@dataclass
class Labeller:
    """Points are (N, 2), in the axes' own units, as is `em`, the height of the font."""

    axes: Axes
    em: float
    markers: np.ndarray
    vessels: np.ndarray

    def __post_init__(self) -> None:
        self._centres, self._halves = self.markers, np.full_like(self.markers, MARKER_EM * self.em)

    def add(self, text: str, anchors: np.ndarray, weight: str = "normal") -> None:
        """Beside whichever of the anchors has most room, with a line to it."""
        half = self.em * np.array([LETTER_EM * len(text) + 0.15, 0.65])
        offsets = np.concatenate([DIRECTIONS * (reach * self.em + half - half[1]) for reach in REACHES_EM])
        spots = (anchors[:, None] + offsets).reshape(-1, 2)
        low, high = np.transpose([self.axes.get_xlim(), self.axes.get_ylim()])
        covered = (np.abs(spots[:, None] - self._centres) < half + self._halves).all(axis=2).sum(axis=1)
        outside = ((spots - half < low) | (spots + half > high)).any(axis=1)
        room = half + 0.3 * self.em
        on_vessel = KDTree(self.vessels / room).query(spots / room, p=np.inf, distance_upper_bound=1)[0] < 1
        reach = np.tile(np.repeat(REACHES_EM, len(DIRECTIONS)), len(anchors))
        best = int((COVERS_A_MARK * (covered + outside) + COVERS_A_VESSEL * on_vessel + reach).argmin())
        anchor = anchors[best // len(offsets)]
        # The line starts at the label's edge. matplotlib would find that by bisection, at each of several drawings.
        towards = (anchor - spots[best]) / half
        edge = {"patchA": None, "relpos": 0.5 + EDGE * towards / np.abs(towards).max()}
        self.axes.annotate(
            text,
            tuple(anchor),
            tuple(spots[best]),
            ha="center",
            va="center",
            fontsize=FONT_PT,
            weight=weight,
            path_effects=HALO,
            zorder=0.9,
            arrowprops={"arrowstyle": "-", "color": "0.45", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0} | edge,
            in_layout=False,
        )
        self._centres, self._halves = np.vstack([self._centres, spots[best]]), np.vstack([self._halves, half])
