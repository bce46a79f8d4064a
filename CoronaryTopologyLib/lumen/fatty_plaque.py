"""Widening a throat whose plaque is as dark as fat. The network expects denser plaque, and a fit can measure it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..volumes.image import Image
from .calibration import Sections
from .fitting import Profiles
from .measuring import Measurement
from .network import DARKEST_HU
from .tube import PLAQUE_FROM, Tube

RINGS_MM = np.arange(0, 4.6, 0.25)
STEPS = 3
MODEL_ERROR = 0.012  # of blood's level: no artery is the round tube that we fit
FATTY_HU, ROUND = (-20.0, 20.0), (0.09, 0.15)
"""The fit counts in full up to the first, and not at all from the second: the plaque's level; and how much the vessel
varies round its axis, in blood's level, as it does beside calcium or a vein."""
BOUNDS = (0.97, 1.3)  # of the network's radius


def refined(cta: Image, found: Measurement) -> Measurement:
    lumen, points, calibration = found.lumen, found.course.points, found.calibration
    if found.closed_odds > 0 or (lumen.radii_mm > (1 - PLAQUE_FROM[1]) * lumen.healthy_mm).all():
        return found
    rings_mm = RINGS_MM[: np.searchsorted(RINGS_MM, lumen.healthy_mm.max() + 2)]
    rings = Sections(points, np.gradient(points, axis=0), lumen.radii_mm).rings(cta, rings_mm)
    rings = np.nan_to_num(rings).clip(min=DARKEST_HU)
    errors_hu = np.hypot(found.noise_hu / 2 + MODEL_ERROR * calibration.blood_hu, rings.std(axis=2) / 2)
    profiles = Profiles(np.median(rings, axis=2), errors_hu, rings_mm, calibration, lumen)
    blood_hu, background_hu = np.outer([calibration.blood_hu, found.background_hu], np.ones(len(points)))
    tube = Tube(lumen.radii_mm, lumen.healthy_mm, blood_hu, background_hu, calibration.blur_mm)
    for _ in range(STEPS):
        tube = profiles.refit(tube)

    within = rings_mm <= lumen.healthy_mm[:, None] + 0.5
    uneven = (ndimage.gaussian_filter1d(rings, 1, axis=0).std(axis=2) * within).max(axis=1) / calibration.blood_hu
    trust = ndimage.gaussian_filter1d(np.interp(ndimage.maximum_filter1d(uneven, 9), ROUND, [1, 0]), 1)
    trust *= np.interp(tube.plaque_hu, FATTY_HU, [1, 0])
    changes_mm = tube.radii_mm.clip(*np.outer(BOUNDS, lumen.radii_mm)) - lumen.radii_mm
    return replace(found, lumen=replace(lumen, radii_mm=lumen.radii_mm + trust * changes_mm))
