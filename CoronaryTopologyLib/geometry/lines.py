"""Lines in space as (N, 3) points, and the frames across them."""

import numpy as np


def arc_mm(points: np.ndarray) -> np.ndarray:
    """(N,): the distance along the line to each point."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def at_arc(points: np.ndarray, wanted_mm: np.ndarray) -> np.ndarray:
    """The points at these distances along the line."""
    along_mm = arc_mm(points)
    return np.column_stack([np.interp(wanted_mm, along_mm, axis) for axis in points.T])


def evenly(points: np.ndarray, step_mm: float) -> np.ndarray:
    """The same line from end to end, in equal steps of about `step_mm`."""
    length_mm = arc_mm(points)[-1]
    return at_arc(points, np.linspace(0, length_mm, max(2, round(length_mm / step_mm) + 1)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)


def frames(points: np.ndarray) -> np.ndarray:
    """(N, 2, 3): two unit vectors across the line at each point, which twist as little as they can."""
    tangents = unit(np.gradient(points, axis=0))
    first = np.empty_like(tangents)
    carried = np.eye(3)[np.abs(tangents[0]).argmin()]
    for n, tangent in enumerate(tangents):
        carried = carried - (carried @ tangent) * tangent
        first[n] = carried = carried / max((carried @ carried) ** 0.5, 1e-9)
    return np.stack([first, np.cross(tangents, first)], axis=1)
