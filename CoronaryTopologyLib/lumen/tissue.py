"""Whether a piece of a mask is as bright as the mask's arteries of its width."""

import numpy as np

from ..volumes.image import Image
from .calibration import Calibration, Sections
from .discs import disc

VEIN_SHARE, CALCIUM_SHARE = 0.7, 1.45
"""Of an artery's attenuation. Veins fill later, and are darker."""
PEERS = 40
FROM_AXIS_MM, BEYOND_WALL_MM = 0.15, 1.5


def unlike_artery(cta: Image, calibration: Calibration, piece: Sections, others: Sections) -> str | None:
    """A clause that says what the piece is like instead, if it is.

    A mask may be drawn wider or thinner than its vessels, so the piece is compared with `others` of the same mask.
    """
    (radii_mm, levels_hu), (other_mm, other_hu) = (_levels(cta, each, calibration.blur_mm) for each in (piece, others))
    if not len(radii_mm) or not len(other_mm):
        return None
    peers = np.argsort(np.abs(other_mm - np.median(radii_mm)), kind="stable")[:PEERS]
    level_hu, artery_hu = np.quantile(levels_hu, 0.6), np.quantile(other_hu[peers], 0.6)
    figures = f"the piece reads {level_hu:.0f} HU where arteries of its width read {artery_hu:.0f}"
    if level_hu > CALCIUM_SHARE * artery_hu:
        return f"{figures}, as calcium would"
    return f"{figures}, as a vein or soft tissue would" if level_hu < VEIN_SHARE * artery_hu else None


def _levels(cta: Image, sections: Sections, blur_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The radius of each section that the scan covers, and its attenuation as it would be without blur."""
    rings = sections.rings(cta, sections.radii_mm[:, None] * [0, 1] + [FROM_AXIS_MM, BEYOND_WALL_MM])
    seen = np.isfinite(rings).all(axis=(1, 2))
    radii_mm, background_hu = sections.radii_mm[seen], np.median(rings[seen, 1], axis=1).clip(min=-150)
    share = disc(radii_mm.clip(min=0.4), FROM_AXIS_MM, blur_mm)
    return radii_mm, background_hu + (rings[seen, 0].mean(axis=1) - background_hu) / share
