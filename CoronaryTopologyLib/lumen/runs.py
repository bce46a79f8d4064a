"""The lumen along a line that the image alone chose, and where it is lost."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.lines import arc_mm, evenly
from ..volumes.image import Image
from .calibration import Calibration, Sections
from .course import STEP_MM
from .discs import disc
from .measuring import look
from .sampling import sample
from .tissue import BEYOND_WALL_MM, VEIN_SHARE
from .tubeness import CALCIUM_SHARE, FAT_HU

PASSES = 2
FAINTEST_MM = 0.4  # the radius at which a lumen's brightness is judged, if it is thinner
SUSTAINED = 7  # sections: a fork or a throat upsets fewer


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


def measure_run(cta: Image, calibration: Calibration, line: np.ndarray) -> Run:
    """The line is moved on to the lumen first, since a cheapest way cuts corners."""
    points = line
    for _ in range(PASSES):
        points = evenly(points, STEP_MM)
        points[1:-1] = ndimage.gaussian_filter1d(points, 1, axis=0, mode="nearest")[1:-1]
        sections_hu, lumen, shifts = look(cta, calibration, points, slice(0, 0))
        points = points + shifts
    axis_hu, fat_hu = sample(cta, points), float(np.clip(np.quantile(sections_hu[::4], 0.3), FAT_HU, 0))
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
