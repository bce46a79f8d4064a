"""The size and shape of the lumen's cross-section at each of a centreline's N nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..topology.shape import Shape
from ..volumes.voxels import STRIDES
from .smoothing import diffuse, neighbours, node_lengths, tangents

AREA_SIGMA_MM = 0.5
"""Enough to even out which voxels fall to which node."""
SHARPENING = 1.8
"""That blur widens a throat by as much as a second one would; the voxels and the nodes' spacing add the rest."""
STEADY_SIGMA_MM, NOISE_VOXELS = 1.2, 0.15
"""Detail finer than this sigma is dropped where it is no larger than the voxels' own noise."""
SHAPE_SIGMA_MM = 1.0


@dataclass(frozen=True, eq=False)
class Sections:
    shape: Shape
    points_mm: np.ndarray
    edges: np.ndarray
    node_of_voxel: np.ndarray

    def radius_mm(self) -> np.ndarray:
        """Of the circle with the section's area. Steady along a healthy vessel, and sharp in a short lesion."""
        volume_mm3, length_mm = self._slabs()

        def blurred(values: np.ndarray, sigma_mm: float) -> np.ndarray:
            return diffuse(values * length_mm, length_mm, self.points_mm, self.edges, sigma_mm)

        area_mm2 = blurred(volume_mm3 / length_mm, AREA_SIGMA_MM).clip(min=1e-6)
        sharpened = np.sqrt(area_mm2 / blurred(area_mm2, AREA_SIGMA_MM)).clip(0.6, 1.2) ** SHARPENING
        sharp_mm = np.sqrt(area_mm2 / np.pi) * sharpened
        once = blurred(sharp_mm, STEADY_SIGMA_MM)
        steady_mm = 2 * once - blurred(once, STEADY_SIGMA_MM)  # unlike one blur, this keeps a parabola's depth
        detail_mm, noise_mm = sharp_mm - steady_mm, NOISE_VOXELS * np.cbrt(self.shape.mask.grid.voxel_mm3)
        strength = (blurred(detail_mm**2, STEADY_SIGMA_MM) / noise_mm**2) ** 2
        return self._deepened(steady_mm + detail_mm * strength / (1 + strength))

    def elongation(self) -> np.ndarray:
        """The section's long axis over its short one, by second moments, which a rough surface leaves alone."""
        node, points = self.node_of_voxel, self.points_mm
        radial = self._radial(self.shape.in_mm(self.shape.mask.voxels), node).T
        rows, columns = np.triu_indices(3)
        sums = [np.bincount(node, each, len(points)) for each in (None, *radial, *radial[rows] * radial[columns])]
        per_mm = diffuse(
            np.column_stack(sums), node_lengths(points, self.edges) + 1e-3, points, self.edges, SHAPE_SIGMA_MM
        )
        means = per_mm[:, 1:] / per_mm[:, :1].clip(min=1e-6)
        covariance = means[:, 3:] - means[:, rows] * means[:, columns]
        # It is flat, so its trace and its norm give both of its eigenvalues.
        total = covariance[:, rows == columns].sum(axis=1)
        difference = np.sqrt((2 * covariance**2 @ np.where(rows == columns, 1, 2) - total**2).clip(min=0))
        return np.sqrt((total + difference).clip(min=0) / (total - difference).clip(min=1e-6))

    def _deepened(self, radius_mm: np.ndarray) -> np.ndarray:
        """A throat seldom falls on a node, so each least radius becomes that of the parabola through its neighbours."""
        one, other = (radius_mm[each] - radius_mm for each in neighbours(self.edges, len(radius_mm)))
        is_least = (one > 0) & (other > 0)
        return radius_mm - np.divide((one - other) ** 2, 8 * (one + other), out=np.zeros_like(one), where=is_least)

    def _slabs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's volume and length, as its share of the wall encloses them.

        By the divergence theorem the wall's faces give the volume, and the angle that they span round the line gives
        the length. Counting voxels would read a fork as a narrowing, since its branches share them out.
        """
        voxels, grid, count = self.shape.mask.voxels, self.shape.mask.grid, len(self.points_mm)
        border = voxels.border
        border_node, border_mm = self.node_of_voxel[voxels.find(border.keys)], self.shape.in_mm(border)
        volume_mm3, length_mm = np.zeros((2, count))
        for axis, step_mm in enumerate(grid.spacing_mm):
            for sign in (-1, 1):
                exposed = ~voxels.contains(border.keys + sign * STRIDES[axis])
                node = border_node[exposed]
                radial = self._radial(border_mm[exposed] + sign * step_mm / 2 * np.eye(3)[axis], node)
                outward = sign * radial[:, axis] * grid.voxel_mm3 / step_mm
                volume_mm3 += np.bincount(node, outward / 2, count)
                length_mm += np.bincount(node, outward / (np.square(radial).sum(axis=1) + 1e-4) / (2 * np.pi), count)
        # A tip also collects the cap beyond it, so it counts only in a piece that has nothing else, as a ball.
        is_tip = np.bincount(self.edges.ravel(), minlength=count) < 2
        ball_mm3 = np.bincount(self.node_of_voxel, minlength=count) * grid.voxel_mm3
        across_mm = 2 * np.cbrt(3 * ball_mm3 / (4 * np.pi)) + 1e-3
        return np.where(is_tip, 1e-6 * ball_mm3, volume_mm3), np.where(
            is_tip, 1e-6 * across_mm, length_mm.clip(min=1e-3)
        )

    def _radial(self, points_mm: np.ndarray, node: np.ndarray) -> np.ndarray:
        """From the line at each point's node, at right angles to it."""
        offset, along = points_mm - self.points_mm[node], self._tangents[node]
        return offset - np.einsum("nx,nx->n", offset, along)[:, None] * along

    @cached_property
    def _tangents(self) -> np.ndarray:
        return tangents(self.points_mm, self.edges)
