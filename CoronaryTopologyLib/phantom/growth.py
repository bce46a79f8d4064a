"""Vessels that wind over a heart, keep clear of each other, and are as wide as what they feed."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from ..names import Branch
from ..settings import Artery
from .chambers import Chambers
from .vessels import STEP_MM, Vessel, curve

_LIFT_MM = 3.5  # the arteries run in the fat, clear of the muscle
_CLEARANCE_MM = 4.5  # between centrelines: two ordinary radii and a few voxels
_LEAVING_MM = 12.0  # a branch has this long to get clear of its parent
_SHORTEST_BRANCH_MM = 14.0
_TIP_RADIUS_MM, _WIDEST_RADIUS_MM = (0.52, 0.72), (1.55, 2.5)  # from the thinnest heart to the widest
_RADIUS_BY_LENGTH = 0.6  # an exponent


@dataclass(eq=False)
class Growth:
    """A tree under construction. A vessel is known by its position in `vessels`."""

    heart: Chambers
    rng: np.random.Generator
    winding_mm: float
    vessels: list[Vessel] = field(default_factory=list)

    def over(self, *stations: tuple[float, float], fat_mm: float | np.ndarray = 0) -> np.ndarray:
        """Points over the epicardium at (angle, level), each a little off its mark."""
        angles, levels = np.transpose(stations) + self.rng.uniform(-1, 1, (2, len(stations))) * [[3], [0.015]]
        return self.heart.epicardium(angles, levels, _LIFT_MM + fat_mm)

    def trunk(self, name: Artery, knots: list[np.ndarray], parent: int = -1) -> None:
        points = self._outside_aorta(self._wound(curve(np.vstack(knots)))) if knots else np.empty((0, 3))
        origin = len(self.vessels[parent].radii_mm) - 1 if parent >= 0 else 0
        self.vessels.append(Vessel(name, name, points, np.ones(len(points)), name, parent, origin))

    def branch(self, name: str, kind: Branch, parent: int, origin: int, knots: np.ndarray) -> int | None:
        """From the parent's sample `origin` through `knots`, until it nears another vessel; None if that is at once."""
        points = self._wound(curve(np.vstack([self.vessels[parent].points_ras_mm[origin], knots])))
        along_mm = np.arange(len(points)) * STEP_MM
        others = KDTree(np.vstack([vessel.points_ras_mm[::2] for vessel in self.vessels]))
        room_mm = np.minimum(others.query(points)[0], -self.heart.aorta_depth_mm(points) + 1)
        crowded = room_mm < _CLEARANCE_MM * np.clip((along_mm - 1) / (_LEAVING_MM - 1), 0, 1)
        if crowded.any():
            points = points[: crowded.argmax()]
        if len(points) * STEP_MM < _SHORTEST_BRANCH_MM:
            return None
        artery = self.vessels[parent].artery
        self.vessels.append(Vessel(name, artery, points, np.ones(len(points)), kind, parent, origin))
        return len(self.vessels) - 1

    def nearest(self, vessel: int, angle: float, level: float) -> int:
        """The vessel's sample that is nearest to a place on the epicardium."""
        offsets = self.vessels[vessel].points_ras_mm - self.heart.epicardium(angle, level, _LIFT_MM)
        return int(np.linalg.norm(offsets, axis=1).argmin())

    def last(self, vessel: int) -> int:
        return len(self.vessels[vessel].radii_mm) - 1

    def with_radii(self) -> list[Vessel]:
        """A radius follows the length downstream, of which a mask shows only a part."""
        rng = self.rng
        unseen = {"LM": 1.0, "LAD": rng.uniform(1, 1.4), "LCx": rng.uniform(1, 1.6), "RCA": rng.uniform(0.8, 2)}
        fed_mm = [np.arange(len(each.radii_mm))[::-1] * STEP_MM * unseen[each.artery] for each in self.vessels]
        for number, vessel in reversed(list(enumerate(self.vessels))):
            if vessel.parent >= 0:
                fed_mm[vessel.parent][: vessel.origin + 1] += fed_mm[number][0]
        tip_mm, widest_mm = rng.uniform(*_TIP_RADIUS_MM), rng.uniform(*_WIDEST_RADIUS_MM)
        most_mm = np.concatenate(fed_mm).max()
        grown = []
        for vessel, length_mm in zip(self.vessels, fed_mm, strict=True):
            stepped_mm = tip_mm + (widest_mm - tip_mm) * (length_mm / most_mm) ** _RADIUS_BY_LENGTH
            radii_mm = gaussian_filter1d(stepped_mm, 2 / STEP_MM, mode="nearest")
            radii_mm *= 1 + 0.025 * self._wave(len(radii_mm), 12, 30)
            grown.append(replace(vessel, radii_mm=radii_mm))
        return grown

    def _wave(self, count: int, shortest_mm: float, longest_mm: float) -> np.ndarray:
        """Between -1 and 1."""
        turns = np.arange(count)[:, None] * STEP_MM / self.rng.uniform(shortest_mm, longest_mm, 2) + self.rng.random(2)
        return np.sin(2 * np.pi * turns) @ np.array([0.7, 0.3])

    def _wound(self, points: np.ndarray) -> np.ndarray:
        """Mostly from side to side on the heart's surface, and more the further along. Both ends stay put."""
        along_mm = np.arange(len(points)) * STEP_MM
        sideways = np.cross(np.gradient(points, axis=0), points - self.heart.at(0, 8, 25))
        sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
        outwards = np.cross(sideways, np.gradient(points, axis=0) / STEP_MM)
        size_mm = self.winding_mm * np.clip((along_mm - 5) / 45, 0, 1) * np.clip(along_mm[::-1] / 12, 0, 1) ** 2
        waves = (
            sideways * self._wave(len(points), 16, 36)[:, None]
            + 0.3 * outwards * self._wave(len(points), 20, 40)[:, None]
        )
        return _evenly(points + size_mm[:, None] * waves)

    def _outside_aorta(self, points: np.ndarray) -> np.ndarray:
        heart = self.heart
        start_mm = max(0.0, -float(heart.aorta_depth_mm(points[0])))
        room_mm = np.minimum(start_mm + 0.6 * np.arange(len(points)) * STEP_MM, _CLEARANCE_MM)
        for _ in range(3):
            outwards = np.cross(heart.aortic_axis, np.cross(points - heart.root, heart.aortic_axis))
            push_mm = gaussian_filter1d((heart.aorta_depth_mm(points) + room_mm).clip(min=0), 1.5 / STEP_MM)
            push_mm *= np.clip(np.arange(len(points)) * STEP_MM / 3, 0, 1)
            points = points + push_mm[:, None] * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
        return _evenly(points)


def _evenly(points: np.ndarray) -> np.ndarray:
    return curve(points[np.linspace(0, len(points) - 1, max(3, len(points) // 6)).round().astype(int)])
