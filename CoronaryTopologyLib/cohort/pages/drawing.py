"""The geometry of a case's sketches, which templates/cohort_case.html sets as SVG. Lengths are mm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

Sketch = dict[str, Any]

MARGIN_MM = 12
MARKED_BREAKS, MARKED_NARROWINGS = 30, 12
LABEL_MM = np.array([8.0, 7.0])
"""A label of two digits, or a marker, needs this width and height to itself."""
_TURNS = np.radians(-30 + 30 * np.arange(12))
OFFSETS = np.concatenate(
    [reach * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) for reach in (10, 14, 19, 26, 34, 43)]
)
DIRECTIONS = {"From the front": [[-1, 0, 0], [0, 0, -1]], "From the left": [[0, -1, 0], [0, 0, -1]]}
"""From RAS to the page's right and down. They share their height."""


class Mark(NamedTuple):
    kind: str
    label: str
    at: list[float]
    label_at: list[float]


@dataclass(frozen=True, eq=False)
class View:
    title: str
    matrix: np.ndarray
    box: list[int]
    """Left, top, width and height."""

    def paths(self, lines: list[dict[str, Any]]) -> dict[tuple[str | None, bool], str]:
        """One SVG path for each artery, or None where unperfused, and for whether it lies beyond a bridge."""
        paths: dict[tuple[str | None, bool], str] = defaultdict(str)
        for line in lines:
            numbers = (line["points"] @ self.matrix.T).ravel().tolist()
            paths[line["artery"], "bridged" in line] += "M" + " ".join(f"{each:g}" for each in numbers)
        return paths

    def marks(self, sketch: Sketch) -> list[Mark]:
        """Each label takes the nearest spot in the picture that covers no marker and no other label."""
        found = [("break", str(at), each) for at, each in enumerate(sketch["breaks"][:MARKED_BREAKS], 1)]
        found += [("narrowing", *each) for each in lettered(sketch)]
        taken = [self.matrix @ each["position_ras_mm"] for _, _, each in found]
        low = np.array(self.box[:2]) + LABEL_MM / 2
        marks = []
        for (kind, label, _), place in zip(found, taken[:], strict=True):
            spots = place + OFFSETS
            covers = (np.abs(spots[:, None] - taken) < LABEL_MM).all(axis=2).sum(axis=1)
            outside = ((spots < low) | (spots > low + self.box[2:] - LABEL_MM)).any(axis=1)
            taken.append(spots[(covers + len(taken) * outside).argmin()])
            marks.append(Mark(kind, label, place.round(1).tolist(), taken[-1].round(1).tolist()))
        return marks


def lettered(sketch: Sketch) -> list[tuple[str, dict[str, Any]]]:
    return list(zip(ascii_uppercase[:MARKED_NARROWINGS], sketch["narrowings"], strict=False))


def views_of(sketches: Sequence[Sketch]) -> list[View]:
    """They hold all the sketches, so that methods compare at one scale."""
    lines = (line for sketch in sketches for side in sketch["lines"].values() for line in side)
    points = np.array([point for line in lines for point in line["points"]] or [[0, 0, 0]])
    views = []
    for title, direction in DIRECTIONS.items():
        flat = points @ np.transpose(direction)
        box = np.rint([*flat.min(axis=0) - MARGIN_MM, *np.ptp(flat, axis=0) + 2 * MARGIN_MM])
        views.append(View(title, np.array(direction), box.astype(int).tolist()))
    return views
