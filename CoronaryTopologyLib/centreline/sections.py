"""The size and shape of the lumen's cross-section at each of a centreline's N nodes."""

import numpy as np

from ..geometry.smoothing import Blur, neighbours, node_lengths
from .wall import Wall

AREA_SIGMA_MM = 0.5
"""Enough to even out which voxels fall to which node."""
SHARPENING = 1.8
"""That blur widens a throat by as much as a second one would; the voxels and the nodes' spacing add the rest."""
STEADY_SIGMA_MM, NOISE_VOXELS = 1.2, 0.15
"""Detail finer than this sigma is dropped where it is no larger than the voxels' own noise."""
SHAPE_SIGMA_MM = 1.0
FORK_WEIGHT = 0.2
"""A fork's own node may have no wall but the crotch, which is nearer than any vessel's."""


def radii_mm(wall: Wall) -> np.ndarray:
    """Of the circle with the section's area. Steady along a healthy vessel, and sharp in a short lesion."""
    volume_mm3, length_mm = _slabs(wall)
    fine, steady = (Blur(wall.points_mm, wall.edges, sigma, length_mm) for sigma in (AREA_SIGMA_MM, STEADY_SIGMA_MM))
    area_mm2 = fine(volume_mm3 / length_mm).clip(min=1e-6)
    sharp_mm = np.sqrt(area_mm2 / np.pi) * np.sqrt(area_mm2 / fine(area_mm2)).clip(0.6, 1.2) ** SHARPENING
    once = steady(sharp_mm)
    steady_mm = 2 * once - steady(once)  # unlike one blur, this keeps a parabola's depth
    detail_mm, noise_mm = sharp_mm - steady_mm, NOISE_VOXELS * np.cbrt(wall.shape.mask.grid.voxel_mm3)
    strength = (steady(detail_mm**2) / noise_mm**2) ** 2
    return _deepened(steady_mm + detail_mm * strength / (1 + strength), wall.edges)


def elongations(wall: Wall) -> np.ndarray:
    """The section's long axis over its short one, by second moments, which a rough surface leaves alone."""
    faces, points = wall.faces, wall.points_mm
    rows, columns = np.triu_indices(3)
    firsts = faces.radial_mm * faces.flux_mm3
    seconds = (firsts[row] * faces.radial_mm[column] for row, column in zip(rows, columns, strict=True))
    sums = np.column_stack([np.bincount(faces.node, each, len(points)) for each in (faces.flux_mm3, *firsts, *seconds)])
    length_mm = node_lengths(points, wall.edges) + 1e-3
    moments = sums / np.repeat([2, 3, 4], [1, 3, 6])
    per_mm = Blur(points, wall.edges, SHAPE_SIGMA_MM, length_mm)(moments / length_mm[:, None])
    means = per_mm[:, 1:] / per_mm[:, :1].clip(min=1e-6)
    covariance = np.zeros((len(points), 3, 3))
    covariance[:, rows, columns] = means[:, 3:] - means[:, rows] * means[:, columns]
    least, middle, most = np.linalg.eigvalsh(covariance, "U").T
    # A bend tilts the sections that are averaged, and so shares one axis of theirs between the two lesser ones.
    return np.sqrt(most.clip(min=1e-6) / (least + middle).clip(min=1e-6)).clip(min=1)


def _deepened(radius_mm: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A throat seldom falls on a node, so each least radius becomes that of the parabola through its neighbours."""
    one, other = (radius_mm[each] - radius_mm for each in neighbours(edges, len(radius_mm)))
    is_least = (one > 0) & (other > 0)
    return radius_mm - np.divide((one - other) ** 2, 8 * (one + other), out=np.zeros_like(one), where=is_least)


def _slabs(wall: Wall) -> tuple[np.ndarray, np.ndarray]:
    """Each node's volume and length, as its share of the wall encloses them.

    The angle that its faces span round the line gives the length. Counting voxels would read a fork as a narrowing,
    since its branches share them out.
    """
    faces, shape, count = wall.faces, wall.shape, len(wall.points_mm)
    squared_mm2 = np.einsum("xf,xf->f", faces.radial_mm, faces.radial_mm) + 1e-4
    volume_mm3 = np.bincount(faces.node, faces.flux_mm3, count) / 2
    length_mm = np.bincount(faces.node, faces.flux_mm3 / squared_mm2, count) / (2 * np.pi)
    degree = np.bincount(wall.edges.ravel(), minlength=count)
    weight = np.where(degree > 2, FORK_WEIGHT, 1)
    volume_mm3, length_mm = weight * volume_mm3, weight * length_mm
    # A tip also collects the cap beyond it, so it counts only in a piece that has nothing else, as a ball.
    is_tip = degree < 2
    ball_mm3 = shape.piece_sizes[wall.piece] / np.bincount(wall.piece)[wall.piece] * shape.mask.grid.voxel_mm3
    across_mm = 2 * np.cbrt(3 * ball_mm3 / (4 * np.pi)) + 1e-3
    return np.where(is_tip, 1e-6 * ball_mm3, volume_mm3), np.where(is_tip, 1e-6 * across_mm, length_mm.clip(min=1e-3))
