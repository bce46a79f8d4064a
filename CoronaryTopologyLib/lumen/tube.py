"""An artery as the scanner shows it: a lumen within plaque within a wall, blurred across and along."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .course import STEP_MM
from .discs import disc, smear

WALL_MM = 0.4
PLAQUE_FROM = (0.1, 0.35)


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
    rim_mm: float = 0.15
    """Plaque grows outwards too, this far beyond the healthy lumen."""
    wall_hu: float = 0.0
    """Above the background."""

    @cached_property
    def outer_mm(self) -> np.ndarray:
        lost_mm = (self.healthy_mm - self.radii_mm).clip(min=0)
        return self.radii_mm + (lost_mm + self.rim_mm) * self.diseased

    @cached_property
    def diseased(self) -> np.ndarray:
        """From 0 to 1. A vessel's width wavers a little with no plaque at all."""
        return np.interp(1 - self.radii_mm / self.healthy_mm, PLAQUE_FROM, [0, 1])

    @cached_property
    def along(self) -> np.ndarray:
        """(N, N): the blur from section to section."""
        at_mm = np.arange(len(self.radii_mm)) * STEP_MM
        return smear(at_mm, at_mm, self.blur_mm)

    def shares(self, rings_mm: np.ndarray) -> np.ndarray:
        """(3, N, R): at each distance from the axis, the share seen of the lumen; with its plaque; and its wall too."""
        edges_mm = np.array([self.radii_mm, self.outer_mm, self.outer_mm + WALL_MM])
        return self.along @ disc(edges_mm[:, :, None], rings_mm, self.blur_mm)

    def profiles(self, rings_mm: np.ndarray) -> np.ndarray:
        """(N, R), in HU."""
        lumen, plaque, wall = self.shares(rings_mm)
        blood, background = self.blood_hu[:, None], self.background_hu[:, None]
        return (
            background
            + self.wall_hu * wall
            + (self.plaque_hu - background - self.wall_hu) * plaque
            + (blood - self.plaque_hu) * lumen
        )
