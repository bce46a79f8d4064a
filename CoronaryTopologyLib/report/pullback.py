"""FFR and diameter along a main artery, as a pressure wire would read them."""

from dataclasses import dataclass

import numpy as np

from ..evaluation.result import Centreline
from ..geometry.lines import arc_mm
from ..settings import Artery


@dataclass(frozen=True, eq=False)
class Pullback:
    distance_mm: np.ndarray
    """From the ostium."""
    ffr: np.ndarray
    """NaN where the vessel is too small to read, so that it never falls below the stated minimum."""
    diameter_mm: np.ndarray


def pullback(centreline: Centreline, artery: Artery) -> Pullback:
    """Empty if none of the artery is perfused."""
    path = centreline.main_paths.get(artery, [])
    points = np.array([centreline.points_ras_mm[node] for node in path]).reshape(-1, 3)
    return Pullback(
        arc_mm(points)[: len(path)],
        np.array(
            [centreline.ffr[node] if not centreline.read or centreline.read[node] else None for node in path], float
        ),
        np.array([2 * centreline.radius_mm[node] for node in path], float),
    )
