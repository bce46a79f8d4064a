"""Filling a flat rim with well-shaped triangles."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from .mesh import Mesh

MARGIN = 0.6  # of the points' spacing; nearer to the rim, one would make a sliver


def filled_rim(rim_mm: np.ndarray, outward: np.ndarray) -> Mesh | None:
    """A mesh whose first points are the rim's, and whose others lie on a lattice as fine as the rim.

    The rim runs once round its mean, anticlockwise about `outward`. None if it is too jagged to keep all its edges.
    """
    hub = rim_mm.mean(axis=0)
    across = (rim_mm[0] - hub) / np.linalg.norm(rim_mm[0] - hub)
    plane = np.array([across, np.cross(outward, across)])
    rim = (rim_mm - hub) @ plane.T
    following = np.roll(rim, -1, axis=0)
    spacing, reach = np.linalg.norm(following - rim, axis=1).mean(), np.abs(rim).max()

    steps = np.arange(-(count := int(2 * reach / spacing)), count + 1)
    lattice = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) @ [[1, 0], [0.5, 0.75**0.5]] * spacing
    from_rim = KDTree(np.vstack([rim, (rim + following) / 2])).query(lattice)[0]
    inner = lattice[_is_inside(lattice, rim) & (from_rim > MARGIN * spacing)]
    # Corners far outside keep the rim off the hull, where three points in a line would make a flat triangle.
    points = np.vstack([rim, inner, 4 * reach * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])])
    triangles = Delaunay(points).simplices  # anticlockwise, in two dimensions
    triangles = triangles[(triangles < len(points) - 4).all(axis=1) & _is_inside(points[triangles].mean(axis=1), rim)]

    edges = set(zip(triangles.ravel().tolist(), np.roll(triangles, -1, axis=1).ravel().tolist(), strict=True))
    if {edge for edge in edges if edge[::-1] not in edges} != {(at, (at + 1) % len(rim)) for at in range(len(rim))}:
        return None
    return Mesh(np.vstack([rim_mm, hub + inner @ plane]), triangles)


def _is_inside(points: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """Left of the rim's edge that lies in each point's direction. The rim starts on the first axis."""
    angles, rim_angles = (np.arctan2(each[:, 1], each[:, 0]) % (2 * np.pi) for each in (points, rim[1:]))
    edge = np.searchsorted(rim_angles, angles)
    along, towards = rim[(edge + 1) % len(rim)] - rim[edge], points - rim[edge]
    return along[:, 0] * towards[:, 1] > along[:, 1] * towards[:, 0]
