"""The cheapest way between two points through an image, when nothing is known of its course."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from ..geometry.lines import evenly, frames, planes
from ..volumes.image import Image
from .calibration import Calibration
from .sampling import sample

FINEST_MM, MOST_STEPS = 0.5, 60
ROOM_MM, ROOM_SHARE = 3.0, 0.4  # how far the way may lie from the straight line
WIDEST_VESSEL_MM = 6.0
FLOOR = 0.03  # so that a dark stretch is dear, and no wall

Likelihood = Callable[[np.ndarray, float], np.ndarray]
"""From a box of values and its spacing in mm, how much each is like lumen, from 0 to 1."""


def cheapest_way(image: Image, start: np.ndarray, end: np.ndarray, likelihood: Likelihood) -> np.ndarray:
    length_mm = float(np.linalg.norm(end - start))
    step_mm = max(FINEST_MM, length_mm / MOST_STEPS)
    chord, half = evenly(np.array([start, end]), step_mm), round((ROOM_MM + ROOM_SHARE * length_mm) / step_mm)
    places = planes(chord, frames(chord), np.arange(-half, half + 1) * step_mm)
    cost = 1 / (FLOOR + likelihood(np.nan_to_num(sample(image, places)), step_mm).ravel())
    numbers = np.arange(cost.size, dtype=np.int32).reshape(places.shape[:3])
    firsts, seconds, lengths = [], [], []
    for step in (each for each in product((0, 1), (-1, 0, 1), (-1, 0, 1)) if each > (0, 0, 0)):
        firsts.append(numbers[tuple(slice(max(-n, 0), -n if n > 0 else None) for n in step)].ravel())
        seconds.append(numbers[tuple(slice(max(n, 0), n if n < 0 else None) for n in step)].ravel())
        lengths.append(np.linalg.norm(step) * (cost[firsts[-1]] + cost[seconds[-1]]))
    graph = coo_array((np.concatenate(lengths), (np.concatenate(firsts), np.concatenate(seconds))), (cost.size,) * 2)
    towards_end = dijkstra(graph.tocsr(), False, numbers[-1, half, half], return_predecessors=True)[1]
    way = [numbers[0, half, half]]
    while towards_end[way[-1]] >= 0:
        way.append(towards_end[way[-1]])
    points = places.reshape(-1, 3)[way]
    points[1:-1] = ndimage.gaussian_filter1d(points, 1.5, axis=0, mode="nearest")[1:-1]
    return points


def like_blood(calibration: Calibration) -> Likelihood:
    """As bright as blood, no brighter, and no wider than an artery: so neither a vein, calcium nor a chamber."""

    def likelihood(values: np.ndarray, step_mm: float) -> np.ndarray:
        values = ndimage.gaussian_filter(values.clip(min=-100), 0.4 / step_mm)
        height = values - ndimage.grey_opening(values, round(WIDEST_VESSEL_MM / step_mm))
        calcium = ndimage.maximum_filter(values > calibration.brightest_hu(WIDEST_VESSEL_MM), 3)
        return ~calcium * (np.minimum(height, values) / calibration.blood_hu).clip(0, 1) ** 2

    return likelihood
