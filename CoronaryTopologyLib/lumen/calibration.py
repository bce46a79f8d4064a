"""What a scan makes of the vessels that a mask knows: its level of blood, its blur, and whether they are there."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.lines import unit
from ..volumes.image import Image
from .discs import disc
from .sampling import sample

RINGS_MM = np.arange(0, 4.6, 0.3)
ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
BLURS_MM = np.geomspace(0.2, 1.4, 36)
RADII_MM = np.arange(0.5, 3.6, 0.04)
WIDEST_SECTIONS = 40
BLOOD_STEP = 1.02  # so that a small edit of a mask leaves the calibration, and all that was read with it, as it was
LEAST_CONTRAST_HU = 60.0


@dataclass(frozen=True, eq=False)
class Sections:
    """N places on a mask's centreline."""

    points_ras_mm: np.ndarray
    headings: np.ndarray
    radii_mm: np.ndarray

    def rings(self, image: Image, radii_mm: np.ndarray) -> np.ndarray:
        """(N, R, angles): the image on circles round each place. `radii_mm` is (R,) or (N, R)."""
        first = unit(np.cross(self.headings, np.eye(3)[np.abs(self.headings).argmin(axis=1)]))
        second = np.cross(unit(self.headings), first)
        spokes = np.cos(ANGLES)[:, None] * first[:, None] + np.sin(ANGLES)[:, None] * second[:, None]
        return sample(image, self.points_ras_mm[:, None, None] + radii_mm[..., None, None] * spokes[:, None])

    def __getitem__(self, chosen: np.ndarray) -> "Sections":
        return Sections(self.points_ras_mm[chosen], self.headings[chosen], self.radii_mm[chosen])


@dataclass(frozen=True)
class Calibration:
    blood_hu: float
    blur_mm: float
    """The standard deviation of the scanner's blur, its voxels and our interpolation together."""


def on_vessels(cta: Image, sections: Sections) -> np.ndarray:
    """Marks the places that are clearly brighter than three quarters of what surrounds them, as an artery is."""
    middle, around = np.moveaxis(sections.rings(cta, sections.radii_mm[:, None] * [0.3, 1] + [0, 1.2]), 1, 0)
    return middle.mean(axis=1) - np.quantile(around, 0.7, axis=1) >= LEAST_CONTRAST_HU


def calibrate(cta: Image, sections: Sections) -> Calibration | None:
    """Fit a blurred disc to the widest sections, since only there can a level be told from a size."""
    sections = sections[on_vessels(cta, sections)]
    widest = np.argsort(-sections.radii_mm, kind="stable")[: max(WIDEST_SECTIONS, len(sections.radii_mm) // 4)]
    profiles = np.median(sections[widest].rings(cta, RINGS_MM), axis=2)  # a vein or calcium lies to one side
    profiles = profiles[np.isfinite(profiles).all(axis=1)]
    if not len(profiles):
        return None
    shapes = disc(RADII_MM[:, None], RINGS_MM, BLURS_MM[:, None, None]).reshape(-1, len(RINGS_MM))
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    best = (profiles @ unit(centred).T).argmax(axis=1)
    contrast = (profiles * centred[best]).sum(axis=1) / (centred[best] ** 2).sum(axis=1)
    blood_hu = profiles.mean(axis=1) + contrast * (1 - shapes[best].mean(axis=1))
    # A section that is off its centre, oval or at a fork looks more blurred than it is, and never less.
    blur_mm = np.quantile(BLURS_MM[best // len(RADII_MM)], 0.35, method="nearest")
    return Calibration(BLOOD_STEP ** round(math.log(max(np.median(blood_hu), 1), BLOOD_STEP)), float(blur_mm))
