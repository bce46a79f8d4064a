"""The worker's part of the straightened view."""

from typing import NamedTuple

import numpy as np

from CoronaryTopologyLib.evaluation.result_json import from_json
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.settings import Position

from . import tasks
from .packed import Packed

OUTLINE_HALF_WIDTH_MM = 4.5


class Straightened(NamedTuple):
    """N cross-sections, `step_mm` apart. The volumes are indexed along, y, x, with the axis at their middle."""

    name: str
    step_mm: float
    centres_ras_mm: np.ndarray
    ct: np.ndarray
    mask: np.ndarray
    """1 in the prediction, and 2 where a proposed mend would add to it."""
    diameter_mm: np.ndarray
    ffr: np.ndarray
    """NaN where there is no flow, or FFR is not read."""


def straighten(
    result_json: str,
    prediction: Packed,
    proposed: Packed | None,
    through_ras_mm: Position,
    name: str | None,
    *,
    progress: Progress,
) -> Straightened | None:
    """The vessel that passes a point, from its ostium to its tip. None for a speck."""
    from CoronaryTopologyLib.lumen.straightening import Frames
    from CoronaryTopologyLib.report.courses import Courses

    course = Courses(from_json(result_json, "The result in this scene")).through(through_ras_mm, name)
    cta = tasks.held_cta()
    if course is None or cta is None:
        return None
    frames = Frames.along(course.points_ras_mm)
    progress(0.1, "Straightening the CTA")
    ct = np.rint(frames.sample(cta)).astype(np.int16)
    progress(0.6, "Straightening the mask")
    filled = frames.sample(tasks.traced("prediction", prediction).mask, OUTLINE_HALF_WIDTH_MM)
    mask = (filled >= 0.5).astype(np.uint8)
    if proposed:
        filled += frames.sample(proposed.unpacked().to_mask(), OUTLINE_HALF_WIDTH_MM)
        mask[(filled >= 0.5) & (mask == 0)] = 2
    nearest = np.linalg.norm(frames.centres_ras_mm[:, None] - course.points_ras_mm, axis=2).argmin(axis=1)
    profile = course.prediction
    diameter_mm, ffr = profile.diameter_mm[nearest], profile.read_ffr[nearest]
    return Straightened(course.name, frames.step_mm, frames.centres_ras_mm, ct, mask, diameter_mm, ffr)
