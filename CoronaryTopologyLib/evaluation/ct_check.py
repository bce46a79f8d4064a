"""A prediction, checked against its CT along the whole tree."""

from dataclasses import dataclass, replace

import numpy as np

from ..findings.ct_lumen import CtLumen, read_lumen
from ..findings.mismatches import ct_agreement, find_mismatches, find_unseen
from ..findings.values import Mismatch, Unseen
from ..flow.solution import Solution, unsolved
from ..lumen.calibration import Calibration
from ..lumen.reading import COARSEST_BLUR_MM
from ..naming.anatomy import Anatomy
from ..settings import Settings
from ..volumes.image import Image
from ..volumes.mask import Mask
from .perfusion import solve_physiological, with_demand


@dataclass(frozen=True, eq=False)
class CtCheck:
    lumen: CtLumen | None = None
    mismatches: tuple[Mismatch, ...] = ()
    unseen: tuple[Unseen, ...] = ()
    agreement: float | None = None
    unread: str | None = None
    """Why the CT that was given could not be read at all: a clause."""
    read_mm: np.ndarray | None = None
    """The radii that the reader puts in place of the CT's, and NaN elsewhere."""

    def solved(self, settings: Settings, myocardium: Mask | None, opened_mm: np.ndarray | float = 0) -> Solution | None:
        """Through the CT's lumen, which sets its own demand unless `settings` hold one.

        Stents open it to `opened_mm`, but no wider than it is in health.
        """
        if self.lumen is None:
            return None
        lumen, anatomy = self.lumen, self.lumen.anatomy
        if not anatomy.tree.outlets.size:
            return unsolved(anatomy)
        radius_mm = lumen.solved_radius_mm
        if self.read_mm is not None:
            radius_mm = np.where(np.isnan(self.read_mm), radius_mm, self.read_mm)
        radius_mm = np.maximum(radius_mm, np.minimum(anatomy.taper.healthy_radius_mm, opened_mm))
        own = with_demand(replace(settings, flow_model="physiological", solver="kirchhoff"), anatomy, myocardium)
        error_mm = np.nan_to_num(lumen.error_mm) * (lumen.radius_mm > 0)
        return solve_physiological(anatomy, anatomy, radius_mm, own, settings.demand_ml_s is not None, error_mm)


def check_against(cta: Image, calibration: Calibration | None, anatomy: Anatomy) -> CtCheck:
    if anatomy.tree.is_noise or not anatomy.tree.carrying.any():
        return CtCheck()
    if calibration is None:
        return CtCheck(unread="the mask does not lie on its vessels")
    if calibration.blur_mm > COARSEST_BLUR_MM:
        return CtCheck(unread="it is too blurred to show a narrow lumen")
    lumen = read_lumen(anatomy, cta, calibration)
    mismatches = find_mismatches(lumen, cta, calibration)
    missed_mm = sum(each.length_mm for each in mismatches if each.kind == "runs on")
    return CtCheck(lumen, tuple(sorted(mismatches, key=_gravity)), find_unseen(lumen), ct_agreement(lumen, missed_mm))


def _gravity(mismatch: Mismatch) -> tuple[float, float]:
    """The tightest narrowings first, and then the longest of the rest."""
    return -max(mismatch.mask_stenosis, mismatch.ct_stenosis), -mismatch.length_mm
