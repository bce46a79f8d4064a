"""Cutting one end of a vessel off with a plane, and closing it flat."""

from dataclasses import dataclass

import numpy as np

from .discs import filled_rim
from .mesh import Mesh

CLEARANCE = 0.3  # of an edge's length: a vertex nearer to the plane would leave a sliver, and slides along the wall
WIDEST_RADII = 2.0  # a rim that reaches further has caught another vessel
SLACK_MM = 0.5


@dataclass(frozen=True, eq=False)
class Cut:
    mesh: Mesh
    kept: np.ndarray
    """The old triangle that each new one came from, or -1 on the cap."""


def cut(mesh: Mesh, centre: np.ndarray, outward: np.ndarray, radius_mm: float, spared: np.ndarray) -> Cut | None:
    """None unless the plane takes off one end by one round rim, and none of the vertices that are marked `spared`."""
    height = (mesh.points_mm - centre) @ outward
    reach_mm = WIDEST_RADII * radius_mm + SLACK_MM
    beyond = _end_beyond(mesh, height, centre, reach_mm)
    if beyond is None or (beyond & spared).any():
        return None
    count = beyond[mesh.triangles].sum(axis=1)
    crossed = np.flatnonzero((count == 1) | (count == 2))
    # Each crossed triangle is turned so that its first vertex is alone on its side.
    is_tip = count[crossed] == 1
    first = (beyond[mesh.triangles[crossed]] == is_tip[:, None]).argmax(axis=1)
    alone, second, third = mesh.triangles[crossed[:, None], (first[:, None] + np.arange(3)) % 3].T
    if spared[[alone, second, third]].any():
        return None
    edges, at = np.unique(np.sort(np.column_stack([[*alone, *alone], [*second, *third]])), axis=0, return_inverse=True)
    points, ends = mesh.points_mm.copy(), np.unique(edges)
    least_mm = CLEARANCE * np.median(np.linalg.norm(np.subtract(*points[edges.T]), axis=1))
    clear = np.where(beyond[ends], height[ends].clip(min=least_mm), height[ends].clip(max=-least_mm))
    points[ends] += np.outer(clear - height[ends], outward)
    height[ends] = clear
    along = height[edges[:, :1]] / (height[edges[:, :1]] - height[edges[:, 1:]])
    rim = points[edges[:, 0]] + along * (points[edges[:, 1]] - points[edges[:, 0]])

    to_second, to_third = at.reshape(2, -1) + len(points)
    points = np.concatenate([points, rim])
    loop = _round_loop(points, np.where(is_tip, [to_second, to_third], [to_third, to_second]), outward, reach_mm)
    if loop is None or (disc := filled_rim(points[loop], outward)) is None:
        return None
    inner = disc.points_mm[len(loop) :]
    cap = np.append(loop, len(points) + np.arange(len(inner)))[disc.triangles]
    points = np.concatenate([points, inner])
    parts = [
        (mesh.triangles[count == 0], np.flatnonzero(count == 0)),
        (np.column_stack([alone, to_second, to_third])[~is_tip], crossed[~is_tip]),
        (np.column_stack([to_second, second, third])[is_tip], crossed[is_tip]),
        (np.column_stack([to_second, third, to_third])[is_tip], crossed[is_tip]),
        (cap, np.full(len(cap), -1)),
    ]
    triangles, kept = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Cut(Mesh(points, triangles).only(np.arange(len(triangles))), kept)


def _end_beyond(mesh: Mesh, height: np.ndarray, centre: np.ndarray, reach_mm: float) -> np.ndarray | None:
    """Marks the piece of the mesh above the plane that is nearest to `centre`."""
    above = np.flatnonzero(height > 0)
    distance = np.linalg.norm(mesh.points_mm[above] - centre, axis=1)
    if not (distance < reach_mm).any():
        return None
    pieces = mesh.pieces_of(above)
    beyond = np.zeros(len(height), bool)
    beyond[above[pieces == pieces[distance.argmin()]]] = True
    return beyond


def _round_loop(points_mm: np.ndarray, edges: np.ndarray, outward: np.ndarray, reach_mm: float) -> np.ndarray | None:
    """The vertices of (2, E) edges in order, if each edge turns anticlockwise and together they go round once."""
    first, second = points_mm[edges] - points_mm[edges[0]].mean(axis=0)
    angles = np.arctan2(np.cross(first, second) @ outward, np.sum(first * second, axis=1))
    if angles.min() <= 0 or angles.sum() >= 3 * np.pi or np.linalg.norm(first, axis=1).max() >= reach_mm:
        return None
    return edges[0, np.argsort(np.arctan2(np.cross(first[0], first) @ outward, first @ first[0]))]
