"""Fitting a tube to the attenuation round a course. The lumen's area comes from all of it, not from an edge."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from .calibration import Calibration
from .course import STEP_MM
from .discs import disc_growth
from .tube import Tube

PLAQUE_HU, PLAQUE_SD_HU = 40.0, 35.0
BULGE, BULGE_SD = 0.05, 0.1
WALL_SD_HU = 40.0
BLOOD_SD, BLUR_SD = 0.06, 0.05  # as shares of the calibration's
BEND_SD_MM = 0.06
"""How far a radius usually lies from the line through its two neighbours, doubled. A blunt end may exceed it."""
BACKGROUND_KNOT_MM = 2.0


def refit(
    tube: Tube, profiles: np.ndarray, rings_mm: np.ndarray, errors_hu: np.ndarray, calibration: Calibration
) -> tuple[Tube, np.ndarray]:
    """One Gauss-Newton step towards (N, R) `profiles`, and the covariance of the N squared radii."""
    count = len(profiles)
    lumen, plaque, wall, seen = (each(rings_mm) for each in (tube.lumen, tube.plaque, tube.wall, tube.profiles))
    outside_hu = np.where(tube.radii_mm < tube.healthy_mm, tube.plaque_hu, tube.background_hu + tube.wall_hu / 2)
    growth = (tube.blood_hu - outside_hu)[:, None] * disc_growth(tube.radii_mm[:, None], rings_mm, tube.blur_mm)
    ends, knots = _hats(count, 2), _hats(count, 2 + int(count * STEP_MM / BACKGROUND_KNOT_MM))
    scalars = [
        plaque - lumen,
        (replace(tube, bulge=tube.bulge + 0.02).profiles(rings_mm) - seen) / 0.02,
        wall - plaque,
        (replace(tube, blur_mm=tube.blur_mm + 0.01).profiles(rings_mm) - seen) / 0.01,
    ]
    slopes = np.concatenate(
        [
            tube.along[:, None, :] * growth.T,
            np.stack(scalars, axis=2),
            lumen[:, :, None] * ends[:, None],
            (1 - plaque)[:, :, None] * knots[:, None],
        ],
        axis=2,
    )
    slopes = (slopes / errors_hu[:, :, None]).reshape(profiles.size, -1)
    normal, pull = slopes.T @ slopes, slopes.T @ ((profiles - seen) / errors_hu).ravel()

    blood_hu, blur_mm = calibration.blood_hu, calibration.blur_mm
    priors = [
        (PLAQUE_HU - tube.plaque_hu, PLAQUE_SD_HU),
        (BULGE - tube.bulge, BULGE_SD),
        (-tube.wall_hu, WALL_SD_HU),
        (blur_mm - tube.blur_mm, BLUR_SD * blur_mm),
        *((blood_hu - level, BLOOD_SD * blood_hu) for level in tube.blood_hu[[0, -1]]),
        *[(0.0, 100.0)] * knots.shape[1],
    ]
    wanted, spread = np.transpose(priors)
    normal[count:, count:] += np.diag(spread**-2)
    pull[count:] += wanted / spread**2
    _keep_smooth(normal[:count, :count], pull[:count], tube.radii_mm)

    # No area is negative. The other bounds keep a wild step within what is physical.
    least = np.concatenate(
        [
            -(tube.radii_mm**2),
            [-150 - tube.plaque_hu, -0.2 - tube.bulge, -tube.wall_hu, 0.6 * blur_mm - tube.blur_mm],
            0.5 * blood_hu - tube.blood_hu[[0, -1]],
            np.full(knots.shape[1], -500.0),
        ]
    )
    root = cholesky(normal)
    step = least + nnls(root, solve_triangular(root, pull - normal @ least, trans="T"), maxiter=50 * len(least))[0]
    areas, (plaque_hu, bulge, wall_hu, blur), blood, background = np.split(step, count + np.array([0, 4, 6]))
    fitted = Tube(
        radii_mm=np.sqrt((tube.radii_mm**2 + areas).clip(0, (rings_mm[-1] - 1) ** 2)),
        healthy_mm=tube.healthy_mm,
        blood_hu=tube.blood_hu + ends @ blood,
        background_hu=tube.background_hu + knots @ background,
        blur_mm=tube.blur_mm + blur,
        plaque_hu=tube.plaque_hu + plaque_hu,
        bulge=tube.bulge + bulge,
        wall_hu=tube.wall_hu + wall_hu,
    )
    return fitted, np.linalg.inv(normal)[:count, :count]


def _keep_smooth(normal: np.ndarray, pull: np.ndarray, radii_mm: np.ndarray) -> None:
    """Add the cost of bends in the radius. A sharp one costs little more than a slight one."""
    softened = np.sqrt(radii_mm**2 + 0.1)
    differences = np.diff(np.eye(len(radii_mm)), 2, axis=0)
    bends, slopes = differences @ softened, differences / (2 * softened)
    weighted = slopes.T / (BEND_SD_MM * np.hypot(BEND_SD_MM, bends))
    normal += weighted @ slopes + 1e-2 * np.eye(len(radii_mm))
    pull -= weighted @ bends


def _hats(count: int, knots: int) -> np.ndarray:
    """(count, knots): linear interpolation between evenly spaced knots."""
    return (1 - np.abs(np.linspace(0, knots - 1, count)[:, None] - np.arange(knots))).clip(min=0)
