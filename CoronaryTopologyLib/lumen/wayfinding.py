"""The cheapest ways through an image, when nothing is known of a vessel's course."""

from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ..geometry.boxes import resampled
from ..volumes.grid import Grid
from ..volumes.image import Image

FINEST_MM, MOST_CELLS = 0.6, 10_000_000
ROOM_MM, ROOM_SHARE = 3.0, 0.4  # how far the way across a gap may lie from its ends
FLOOR, FLOOR_IN_A_GAP = 0.004, 0.03
"""The least likelihood, so that a dark stretch is dear and no wall. In a gap, one is to be expected."""
DARK_STRIDE = 3
KNOWN = 1.25  # likelier than any image makes a cell
NOWHERE = np.empty((0, 3))
STEPS = np.array([each for each in product((-1, 0, 1), repeat=3) if each > (0, 0, 0)])

Likelihood = Callable[[np.ndarray, float], np.ndarray]
"""From a box of values and its spacing in mm, how much each is like lumen, from 0 to 1."""


class Ways:
    """A graph on the cubic cells round some points. It has every cell that may be lumen, and few of the dark ones."""

    def __init__(
        self,
        image: Image,
        points: np.ndarray,
        room_mm: float,
        likelihood: Likelihood,
        known: np.ndarray = NOWHERE,
        floor: float = FLOOR,
    ) -> None:
        """The `known` points are lumen, whatever the image shows."""
        spacing_mm, indices = image.grid.spacing_mm, image.grid.to_index(points)
        last = np.array(image.grid.shape) - 1
        low = (indices.min(axis=0) - room_mm / spacing_mm).clip(0, last)
        size_mm = ((indices.max(axis=0) + room_mm / spacing_mm).clip(0, last) - low) * spacing_mm
        self.step_mm = max(FINEST_MM, float(np.cbrt(size_mm.prod() / MOST_CELLS)))
        zoom, affine = self.step_mm / spacing_mm, image.grid.affine.astype(float)
        affine[:3, 3], affine[:3, :3] = image.grid.to_ras(low), affine[:3, :3] * zoom
        self.grid = Grid(tuple((size_mm // self.step_mm + 1).astype(int).tolist()), affine)
        along = [first + step * np.arange(side) for first, step, side in zip(low, zoom, self.grid.shape, strict=True)]
        like = likelihood(resampled(image.values, along), self.step_mm)
        cells = np.rint(self.grid.to_index(known)).astype(int)
        like[tuple(cells[self.grid.holds(cells)].T)] = KNOWN
        is_node = like > floor
        is_node[::DARK_STRIDE, ::DARK_STRIDE, ::DARK_STRIDE] = True
        self.cells, self.like, self.floor = np.argwhere(is_node), like[is_node], floor
        self.points, self.known = self.grid.to_ras(self.cells), np.flatnonzero(self.like == KNOWN)

    def likeliest_near(self, point: np.ndarray, reach_mm: float) -> int:
        """The node that a click at `point` most likely means."""
        away_mm = np.linalg.norm(self.points - point, axis=1)
        merit = (self.floor + self.like) * np.exp(-2 * (away_mm / reach_mm) ** 2) * (away_mm <= reach_mm)
        return int(merit.argmax() if merit.any() else away_mm.argmin())

    def search(self, start: int, limit: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """Each node's cost from `start`, in mm of plain lumen, and the node before it."""
        return dijkstra(self._graph, False, start, return_predecessors=True, limit=limit)

    def between(self, start: int, ends: np.ndarray) -> np.ndarray:
        """The nodes from `start` to the cheapest of the `ends`."""
        cost, before = self.search(start)
        return way_to(ends[cost[ends].argmin()], before)

    def line(self, nodes: np.ndarray) -> np.ndarray:
        points = self.points[nodes]
        points[1:-1] = ndimage.gaussian_filter1d(points, 1.2, axis=0, mode="nearest")[1:-1]
        return points

    @cached_property
    def _graph(self) -> csr_array:
        numbers = np.full(np.add(self.grid.shape, 2 * DARK_STRIDE), -1, np.int32)
        strides, numbers = np.array(numbers.strides) // numbers.itemsize, numbers.ravel()
        places = (self.cells + DARK_STRIDE) @ strides
        numbers[places] = np.arange(len(places))
        # Each cell is joined to the cells next to it, and a coarse one to the coarse cells next to it too.
        steps = np.vstack([STEPS, DARK_STRIDE * STEPS])
        others = np.full((len(places), len(steps)), -1, np.int32)
        for column, step in enumerate(STEPS @ strides):
            others[:, column] = numbers.take(places + step)
        coarse = np.flatnonzero((self.cells % DARK_STRIDE == 0).all(axis=1))
        others[coarse, len(STEPS) :] = numbers.take(places[coarse, None] + DARK_STRIDE * STEPS @ strides)
        edges = np.flatnonzero(others >= 0)
        (first, kind), second = np.divmod(edges, len(steps)), others.take(edges)
        cost = self.step_mm / (self.floor + self.like)
        each = ((cost.take(first) + cost.take(second)) / 2).astype(float)
        each[kind >= len(STEPS)] = self.step_mm / self.floor
        rows = np.append(0, np.bincount(first, minlength=len(places)).cumsum()).astype(np.int32)
        graph = csr_array((each * np.linalg.norm(steps, axis=1).take(kind), second, rows), (len(places),) * 2)
        graph.sort_indices()
        return graph


def way_to(end: int, before: np.ndarray) -> np.ndarray:
    way = [end]
    while before[way[-1]] >= 0:
        way.append(before[way[-1]])
    return np.array(way[::-1])


def cheapest_way(image: Image, start: np.ndarray, end: np.ndarray, likelihood: Likelihood) -> np.ndarray:
    """Across a gap."""
    ends = np.array([start, end])
    ways = Ways(
        image, ends, ROOM_MM + ROOM_SHARE * float(np.linalg.norm(end - start)), likelihood, floor=FLOOR_IN_A_GAP
    )
    first, last = (ways.likeliest_near(each, 1.0) for each in ends)
    return np.vstack([start, ways.line(ways.between(first, np.array([last])))[1:-1], end])
