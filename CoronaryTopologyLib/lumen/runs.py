"""The lumen along a line that the image alone chose, and where it is lost."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.lines import arc_mm, evenly
from ..volumes.image import Image
from .calibration import Calibration, Sections
from .course import STEP_MM, Course
from .discs import disc
from .measuring import measure
from .tissue import BEYOND_WALL_MM, VEIN_SHARE

FAINTEST_MM = 0.4  # the radius at which a lumen's brightness is judged, if it is thinner
SUSTAINED = 7  # sections: a fork or a throat upsets fewer
CALCIUM_SHARE = 1.3


@dataclass(frozen=True, eq=False)
class Run:
    """N places about 0.5 mm apart, on the middle of a lumen."""

    points_ras_mm: np.ndarray
    radii_mm: np.ndarray
    healthy_mm: np.ndarray
    errors_mm: np.ndarray
    closed: np.ndarray
    """The CT shows no lumen there."""
    seen: np.ndarray
    """It shows an artery's lumen: no occlusion, vein, chamber or calcium."""

    def __len__(self) -> int:
        return len(self.seen)

    def __getitem__(self, part: slice | np.ndarray) -> "Run":
        return Run(*(each[part] for each in vars(self).values()))

    @property
    def length_mm(self) -> float:
        return float(arc_mm(self.points_ras_mm)[-1])


def measure_run(cta: Image, calibration: Calibration, line: np.ndarray) -> Run | None:
    """None if the line is too short, or leaves the scan."""
    line = evenly(line, STEP_MM)
    if (found := measure(cta, calibration, Course(line, slice(0, len(line))))) is None:
        return None
    points, lumen, axis_hu = found.course.points, found.lumen, found.axis_hu
    fat_hu = min(found.background_hu, 0)
    artery_hu = (calibration.blood_hu - fat_hu) * disc(lumen.radii_mm.clip(min=FAINTEST_MM), 0, calibration.blur_mm)
    is_dim = (axis_hu - fat_hu < VEIN_SHARE * artery_hu) & (lumen.radii_mm > 2 * FAINTEST_MM)
    sections = Sections(points, np.gradient(points, axis=0), lumen.healthy_mm)
    around_hu = sections.rings(cta, lumen.healthy_mm[:, None] + BEYOND_WALL_MM)[:, 0]
    in_a_pool = (around_hu > VEIN_SHARE * calibration.blood_hu).mean(axis=1) > 0.5
    other = ndimage.median_filter(is_dim | in_a_pool, SUSTAINED, mode="nearest")
    closed = lumen.closed_odds > 0
    seen = ~(closed | other | (axis_hu > CALCIUM_SHARE * calibration.blood_hu))
    return Run(points, lumen.radii_mm, lumen.healthy_mm, lumen.errors_mm, closed, seen)


def stretches(marked: np.ndarray) -> list[slice]:
    return [each for (each,) in ndimage.find_objects(ndimage.label(marked)[0])]
