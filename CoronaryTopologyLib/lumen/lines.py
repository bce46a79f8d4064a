"""The lumen along lines that a mask gives. A line that was read last time is not read again."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage

from ..geometry.lines import arc_mm, evenly
from ..volumes.image import Image
from .calibration import Calibration
from .course import STEP_MM
from .measuring import look
from .runs import stretches
from .sampling import sample

SMOOTHING_MM = 0.7  # a section swings far with a slight wobble of its axis
COLUMNS = 6
"""Of a reading: the lumen's centre in R, A and S, its radius, that radius's error, and the log odds of no lumen."""

_last_read: WeakKeyDictionary[Image, dict[tuple, np.ndarray]] = WeakKeyDictionary()


def read_lines(cta: Image, calibration: Calibration, lines: list[np.ndarray]) -> list[np.ndarray]:
    """For each line of N points, (N, COLUMNS); NaN where the scan does not cover it."""
    known, lines = _last_read.get(cta, {}), [line.round(2) for line in lines]
    # The values on the line tell if the image was changed in place.
    keys = [(calibration, line.tobytes(), sample(cta, line).tobytes()) for line in lines]
    found = [
        known[key] if key in known else _read(cta, calibration, line) for key, line in zip(keys, lines, strict=True)
    ]
    _last_read[cta] = dict(zip(keys, found, strict=True))
    return found


def _read(cta: Image, calibration: Calibration, line: np.ndarray) -> np.ndarray:
    points, along_mm = evenly(line, STEP_MM), arc_mm(line)
    points[1:-1] = ndimage.gaussian_filter1d(points, SMOOTHING_MM / STEP_MM, axis=0, mode="nearest")[1:-1]
    table, covered = np.full((len(points), COLUMNS), np.nan), np.isfinite(sample(cta, points))
    for run in stretches(covered):
        if run.stop - run.start > 2:
            _, lumen, shifts = look(cta, calibration, points[run], slice(0, 0))
            table[run] = np.column_stack([points[run] + shifts, lumen.radii_mm, lumen.errors_mm, lumen.closed_odds])
    at_mm = np.linspace(0, along_mm[-1], len(points))
    return np.column_stack([np.interp(along_mm, at_mm, column) for column in table.T])
