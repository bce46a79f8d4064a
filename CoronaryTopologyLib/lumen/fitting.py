"""Fitting a tube to the attenuation round a course. The lumen's area comes from all of it, not from an edge."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from .calibration import Calibration
from .course import STEP_MM
from .discs import disc_growth
from .network import Lumen
from .tube import Tube

PLAQUE_HU, PLAQUE_SD_HU = 40.0, 35.0
RIM_MM, RIM_SD_MM = 0.15, 0.2
WALL_SD_HU = 40.0
BLOOD_SD, BLUR_SD = 0.06, 0.05  # as shares of the calibration's
LEEWAY, ALIKE_MM = 4.0, 1.5
"""The network's radii may be out by this many of its own errors, and alike over about this length."""
BACKGROUND_KNOT_MM = 2.0


@dataclass(frozen=True, eq=False)
class Profiles:
    """The median attenuation of N sections at R distances from their axis."""

    values_hu: np.ndarray
    errors_hu: np.ndarray
    rings_mm: np.ndarray
    calibration: Calibration
    first: Lumen

    def refit(self, tube: Tube) -> Tube:
        """One Gauss-Newton step."""
        count, blood_hu, blur_mm = len(self.values_hu), self.calibration.blood_hu, self.calibration.blur_mm
        ends, knots = _hats(count, 2), _hats(count, 2 + int(count * STEP_MM / BACKGROUND_KNOT_MM))
        seen = tube.profiles(self.rings_mm)
        slopes = (self._slopes(tube, seen, ends, knots) / self.errors_hu[:, :, None]).reshape(seen.size, -1)
        normal, pull = slopes.T @ slopes, slopes.T @ ((self.values_hu - seen) / self.errors_hu).ravel()

        wanted, spread = np.transpose([*self._priors(tube), *[(0.0, 100.0)] * knots.shape[1]])
        normal[count:, count:] += np.diag(spread**-2)
        pull[count:] += wanted / spread**2
        normal[:count, :count] += self._trust
        pull[:count] += self._trust @ (self.first.radii_mm**2 - tube.radii_mm**2)

        # The bounds on all but the areas only keep a wild step within what is physical.
        least = np.concatenate(
            [
                -(tube.radii_mm**2),
                [-150 - tube.plaque_hu, -0.2 - tube.rim_mm, -tube.wall_hu, 0.6 * blur_mm - tube.blur_mm],
                0.5 * blood_hu - tube.blood_hu[[0, -1]],
                np.full(knots.shape[1], -500.0),
            ]
        )
        root = cholesky(normal)
        step = least + nnls(root, solve_triangular(root, pull - normal @ least, trans="T"), maxiter=50 * len(least))[0]
        areas, (plaque_hu, rim_mm, wall_hu, blur), blood, background = np.split(step, count + np.array([0, 4, 6]))
        return Tube(
            radii_mm=np.sqrt((tube.radii_mm**2 + areas).clip(0, (self.rings_mm[-1] - 1) ** 2)),
            healthy_mm=tube.healthy_mm,
            blood_hu=tube.blood_hu + ends @ blood,
            background_hu=tube.background_hu + knots @ background,
            blur_mm=tube.blur_mm + blur,
            plaque_hu=tube.plaque_hu + plaque_hu,
            rim_mm=tube.rim_mm + rim_mm,
            wall_hu=tube.wall_hu + wall_hu,
        )

    @cached_property
    def _trust(self) -> np.ndarray:
        """(N, N): the inverse covariance of the network's squared radii."""
        at_mm = np.arange(len(self.values_hu)) * STEP_MM
        spread = LEEWAY * self.first.errors_mm * (2 * self.first.radii_mm + self.first.errors_mm)
        alike = np.exp(-(((at_mm[:, None] - at_mm) / ALIKE_MM) ** 2) / 2) + 0.05 * np.eye(len(at_mm))
        return np.linalg.inv(alike * np.outer(spread, spread))

    def _priors(self, tube: Tube) -> list[tuple[float, float]]:
        """The step to each likely value, and its standard deviation."""
        blood_hu, blur_mm = self.calibration.blood_hu, self.calibration.blur_mm
        return [
            (PLAQUE_HU - tube.plaque_hu, PLAQUE_SD_HU),
            (RIM_MM - tube.rim_mm, RIM_SD_MM),
            (-tube.wall_hu, WALL_SD_HU),
            (blur_mm - tube.blur_mm, BLUR_SD * blur_mm),
            *((blood_hu - level, BLOOD_SD * blood_hu) for level in tube.blood_hu[[0, -1]]),
        ]

    def _slopes(self, tube: Tube, seen: np.ndarray, ends: np.ndarray, knots: np.ndarray) -> np.ndarray:
        """(N, R, unknowns): by each squared radius, by each of `_priors`, and by the background at each knot."""
        rings_mm = self.rings_mm
        lumen, plaque, wall = tube.shares(rings_mm)
        outside_hu = np.where(tube.diseased == 1, tube.plaque_hu, tube.background_hu + tube.wall_hu / 2)
        growth = (tube.blood_hu - outside_hu)[:, None] * disc_growth(tube.radii_mm[:, None], rings_mm, tube.blur_mm)
        scalars = [
            plaque - lumen,
            (replace(tube, rim_mm=tube.rim_mm + 0.02).profiles(rings_mm) - seen) / 0.02,
            wall - plaque,
            (replace(tube, blur_mm=tube.blur_mm + 0.01).profiles(rings_mm) - seen) / 0.01,
        ]
        levels = lumen[:, :, None] * ends[:, None], (1 - plaque)[:, :, None] * knots[:, None]
        return np.concatenate([tube.along[:, None, :] * growth.T, np.stack(scalars, axis=2), *levels], axis=2)


def _hats(count: int, knots: int) -> np.ndarray:
    """(count, knots): linear interpolation between evenly spaced knots."""
    return (1 - np.abs(np.linspace(0, knots - 1, count)[:, None] - np.arange(knots))).clip(min=0)
