"""Whether a piece of a mask is as bright as an artery of its width."""

import numpy as np

from ..volumes.image import Image
from .calibration import Calibration, Sections
from .discs import disc

VEIN_SHARE = 0.68
"""Of an artery's attenuation. Veins fill later, and are darker."""
SLACK_MM = 0.15  # a mask may be drawn this much wider than its vessel


def unlike_artery(cta: Image, calibration: Calibration, sections: Sections) -> str | None:
    """A clause that says what the piece is like instead, if it is."""
    middle, around = np.moveaxis(sections.rings(cta, sections.radii_mm[:, None] * [0, 1] + [0.15, 1.5]), 1, 0)
    seen = np.isfinite(middle + around).all(axis=1)
    if not seen.any():
        return None
    middle_hu, background_hu = middle[seen].mean(axis=1), np.median(around[seen], axis=1).clip(min=-150)
    radii_mm = sections.radii_mm[seen]
    if np.quantile(middle_hu, 0.4) > 1.1 * calibration.brightest_hu(float(np.median(radii_mm))):
        return "the piece is brighter than blood, as calcium is"
    share = disc((radii_mm - SLACK_MM).clip(min=0.3), 0.15, calibration.blur_mm)
    level_hu = np.median(background_hu + (middle_hu - background_hu) / share)
    if level_hu < VEIN_SHARE * calibration.blood_hu:
        return f"the piece reads {level_hu:.0f} HU where the arteries read {calibration.blood_hu:.0f}, as a vein would"
    return None
