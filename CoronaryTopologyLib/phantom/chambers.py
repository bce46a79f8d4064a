"""The shape of one synthetic heart, in RAS mm with the mitral valve at the origin.

Each `*_depth_mm` takes (..., 3) points and gives roughly how far inside a part they lie, negative outside.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

# Angles round the long axis, in degrees: 0 is the anterior wall, 90 the septum, -90 the lateral wall.
ANTERIOR_GROOVE = 15.0
POSTERIOR_GROOVE = 160.0
SINUS_MM = 11.0
_BASE_ROUNDING_MM = 13.0


def unit(vector: ArrayLike) -> np.ndarray:
    return np.asarray(vector) / np.linalg.norm(vector)


def capsule_depth_mm(points: np.ndarray, start: np.ndarray, end: np.ndarray, radius_mm: float) -> np.ndarray:
    offsets, axis = points - start.astype(points.dtype), (end - start).astype(points.dtype)
    along = offsets @ axis
    share = np.clip(along / max(float(axis @ axis), 1e-9), 0, 1)
    squared = np.einsum("...i,...i", offsets, offsets) - share * (2 * along - share * (axis @ axis))
    return radius_mm - np.sqrt(np.maximum(squared, 0))


@dataclass(frozen=True, eq=False)
class Chambers:
    axes: np.ndarray
    """(3, 3): the rows point to the anterior wall, the septum and the apex."""
    length_mm: float
    radius_mm: float
    """Of the left ventricle's outer wall, at its base."""
    wall_mm: float
    right_ventricle_mm: float
    """How far the right ventricle bulges beyond the septum."""
    aortic_axis: np.ndarray
    sinus_directions: np.ndarray
    """(3, 3): from the root's centre to the left, the right and the non-coronary sinus."""
    root_shift_mm: np.ndarray | float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Chambers":
        apex = unit(np.array([-0.64, 0.58, -0.50]) + rng.uniform(-0.08, 0.08, 3))
        anterior = unit(np.array([0, 0, 1]) - apex[2] * apex)
        upwards = unit(np.array([0.3, 0.15, 0.94]) + rng.uniform(-0.07, 0.07, 3))
        sinuses = np.array([[-0.93, -0.36, 0], [0.4, 0.92, 0], [0.7, -0.7, 0]]) + rng.uniform(-0.15, 0.15, (3, 3))
        return cls(
            axes=np.array([anterior, np.cross(apex, anterior), apex]),
            length_mm=rng.uniform(76, 90),
            radius_mm=rng.uniform(32, 36),
            wall_mm=rng.uniform(8, 11),
            right_ventricle_mm=rng.uniform(24, 30),
            aortic_axis=upwards,
            sinus_directions=np.array([unit(each - (each @ upwards) * upwards) for each in sinuses]),
        )

    @classmethod
    def varied(cls, rng: np.random.Generator) -> "Chambers":
        """From small to dilated and from upright to lying, with an aortic root that tilts and twists on its own."""
        usual, size = cls.random(rng), rng.uniform(0.88, 1.15)
        pose = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * [12, 12, 18], degrees=True)
        roll = Rotation.from_rotvec(usual.axes[2] * rng.uniform(-4, 12), degrees=True)
        tilt = Rotation.from_euler("xy", [rng.uniform(-28, 0), rng.uniform(-5, 12)], degrees=True)
        twist = Rotation.from_rotvec(usual.aortic_axis * rng.uniform(-10, 25), degrees=True)
        return cls(
            axes=(pose * roll).apply(usual.axes),
            length_mm=size * rng.uniform(72, 94),
            radius_mm=size * rng.uniform(30, 37),
            wall_mm=usual.wall_mm,
            right_ventricle_mm=size * rng.uniform(20, 32),
            aortic_axis=(pose * tilt).apply(usual.aortic_axis),
            sinus_directions=(pose * tilt * twist).apply(usual.sinus_directions),
            root_shift_mm=pose.apply(rng.uniform([-4, -7, -7], [2, 0, 0])),
        )

    def at(self, anterior_mm: float, septal_mm: float, apical_mm: float) -> np.ndarray:
        return np.array([anterior_mm, septal_mm, apical_mm]) @ self.axes

    def epicardium(self, angle: ArrayLike, level: ArrayLike, lift_mm: float | np.ndarray = 0.0) -> np.ndarray:
        """Points `lift_mm` above the ventricles. `level` runs along a meridian, from 0 at the base to 1 at the apex."""
        turn, latitude = np.radians(angle), np.asarray(level) * np.pi / 2
        radius = (self.radius_mm + self._bulge_mm(np.asarray(angle), np.sin(latitude)) + lift_mm) * np.cos(latitude)
        local = radius * np.cos(turn), radius * np.sin(turn), (self.length_mm + lift_mm) * np.sin(latitude)
        return np.stack(local, axis=-1) @ self.axes

    def in_septum(self, angle: float, level: float) -> np.ndarray:
        """A point 3 mm inside the left ventricle's wall, where the right ventricle covers it."""
        return replace(self, right_ventricle_mm=0).epicardium(angle, level, -3)

    def left_ventricle_depth_mm(self, points: np.ndarray) -> np.ndarray:
        """From the outer surface of the wall, septum included."""
        return self._ventricle_depth_mm(points @ self.axes.T.astype(points.dtype), self.radius_mm)

    def ventricles_depth_mm(self, points: np.ndarray) -> np.ndarray:
        local = points @ self.axes.T.astype(points.dtype)
        angle = np.degrees(np.arctan2(local[..., 1], local[..., 0]))
        return self._ventricle_depth_mm(local, self.radius_mm + self._bulge_mm(angle, local[..., 2] / self.length_mm))

    def myocardium_depth_mm(self, points: np.ndarray) -> np.ndarray:
        """The left ventricle's wall, open at the base."""
        depth = self.left_ventricle_depth_mm(points)
        return np.minimum(np.minimum(depth, self.wall_mm - depth), points @ self.axes[2].astype(points.dtype))

    @property
    def root(self) -> np.ndarray:
        """The centre of the aortic root, level with the ostia."""
        return self.at(0.42 * self.radius_mm, 0.55 * self.radius_mm, -15) + 9 * self.aortic_axis + self.root_shift_mm

    @property
    def ostia(self) -> np.ndarray:
        """(2, 3): left and right, each on the wall of its sinus."""
        return self.root + (6 + SINUS_MM) * self.sinus_directions[:2]

    def on_aorta(self, direction: np.ndarray, lift_mm: float = 0.0) -> np.ndarray:
        """The point `lift_mm` outside the aorta's wall, in this direction from the root's centre."""
        ray = self.root + np.outer(np.arange(0, 2 * SINUS_MM, 0.1), direction)
        return ray[np.argmax(self.aorta_depth_mm(ray) < 0)] + lift_mm * direction

    def aorta_depth_mm(self, points: np.ndarray) -> np.ndarray:
        depth = capsule_depth_mm(points, self.root + 9 * self.aortic_axis, self.root + 90 * self.aortic_axis, 13.5)
        for centre in self.root + 6 * self.sinus_directions:
            depth = np.maximum(depth, capsule_depth_mm(points, centre, centre, SINUS_MM))
        return depth

    def _bulge_mm(self, angle: np.ndarray, height: np.ndarray) -> np.ndarray:
        across = np.clip((angle - ANTERIOR_GROOVE) / (POSTERIOR_GROOVE - ANTERIOR_GROOVE), 0, 1)
        return self.right_ventricle_mm * np.sin(np.pi * across) * (1 - np.clip(height, 0, 1) ** 2)

    def _ventricle_depth_mm(self, local: np.ndarray, radius_mm: np.ndarray | float) -> np.ndarray:
        """An ellipsoid's implicit function over its gradient: the distance, near the surface."""
        semi_axis = np.where(local[..., 2] > 0, self.length_mm, _BASE_ROUNDING_MM).astype(local.dtype)
        radial, axial = np.hypot(local[..., 0], local[..., 1]) / radius_mm, local[..., 2] / semi_axis
        reach = np.hypot(radial, axial) + 1e-6
        return (1 - reach) * reach / (np.hypot(radial / radius_mm, axial / semi_axis) + 1e-8)
