"""An artery as the scanner shows it: a lumen within plaque within a wall, blurred across and along."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .course import STEP_MM
from .discs import disc, smear

WALL_MM = 0.4


@dataclass(frozen=True, eq=False)
class Tube:
    """Arrays have an entry for each of N sections."""

    radii_mm: np.ndarray
    healthy_mm: np.ndarray
    """Plaque fills what the lumen lacks of this radius."""
    blood_hu: np.ndarray
    background_hu: np.ndarray
    blur_mm: float
    plaque_hu: float = 40.0
    bulge: float = 0.05
    """Plaque grows outwards too, by this share of what it takes from the lumen's radius."""
    wall_hu: float = 0.0
    """Above the background."""

    @cached_property
    def outer_mm(self) -> np.ndarray:
        lost_mm = (self.healthy_mm - self.radii_mm).clip(min=0)
        return self.radii_mm + (1 + self.bulge) * lost_mm

    @cached_property
    def along(self) -> np.ndarray:
        """(N, N): the blur from section to section."""
        at_mm = np.arange(len(self.radii_mm)) * STEP_MM
        return smear(at_mm, at_mm, self.blur_mm)

    def lumen(self, rings_mm: np.ndarray) -> np.ndarray:
        """(N, R): the lumen's share of what is seen at each distance from the axis."""
        return self._seen(self.radii_mm, rings_mm)

    def plaque(self, rings_mm: np.ndarray) -> np.ndarray:
        """That of the plaque and the lumen together."""
        return self._seen(self.outer_mm, rings_mm)

    def wall(self, rings_mm: np.ndarray) -> np.ndarray:
        """That of the wall and all within it."""
        return self._seen(self.outer_mm + WALL_MM, rings_mm)

    def profiles(self, rings_mm: np.ndarray) -> np.ndarray:
        """(N, R), in HU."""
        blood, background = self.blood_hu[:, None], self.background_hu[:, None]
        return (
            background
            + self.wall_hu * self.wall(rings_mm)
            + (self.plaque_hu - background - self.wall_hu) * self.plaque(rings_mm)
            + (blood - self.plaque_hu) * self.lumen(rings_mm)
        )

    def seen(self, distance_mm: np.ndarray) -> np.ndarray:
        """(N, M, M), for M×M pixels at these distances from the axis."""
        rings_mm, ring = np.unique(distance_mm.round(2), return_inverse=True)
        return self.profiles(rings_mm)[:, ring.reshape(distance_mm.shape)]

    def with_radii(self, radii_mm: np.ndarray) -> "Tube":
        return replace(self, radii_mm=radii_mm)

    def _seen(self, radii_mm: np.ndarray, rings_mm: np.ndarray) -> np.ndarray:
        return self.along @ disc(radii_mm[:, None], rings_mm, self.blur_mm)
