"""The course of an artery through points that a user chose."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import evenly
from ..volumes.cta import blood_hu
from ..volumes.image import Image
from .calibration import RINGS_MM, Calibration, Sections, calibrate
from .sampling import sample
from .tubeness import like_artery
from .wayfinding import NOWHERE, Ways

CLICK_MM = 4.0  # how far a point may lie from the artery's middle
LEAST_ROOM_MM, MOST_ROOM_MM = 15.0, 50.0  # beside the points; an RCA swings 45 mm out from between its ends
LEAST_BLOOD_HU, OF_THE_POOL = 150.0, 0.7
SAME_LEVEL = 1.3


def route(cta: Image, points: np.ndarray, level_hu: float, known: np.ndarray = NOWHERE) -> np.ndarray:
    """The line through the points in turn; or from the `known` centreline, where it meets that, to a single point."""
    joins = len(points) == 1
    spanned = np.vstack([points, known[KDTree(known).query(points)[1]]]) if joins else points
    room_mm = min(LEAST_ROOM_MM + float(np.linalg.norm(np.diff(spanned, axis=0), axis=1).max()), MOST_ROOM_MM)
    ways = Ways(cta, spanned, room_mm, like_artery(level_hu), known)
    nodes = [ways.likeliest_near(each, CLICK_MM) for each in points]
    if joins:
        return ways.line(ways.between(nodes[0], ways.known)[::-1])
    legs = (ways.between(start, np.array([end]))[1:] for start, end in pairwise(nodes))
    return ways.line(_without_doubling_back(np.concatenate([nodes[:1], *legs])))


def route_alone(cta: Image, points: np.ndarray) -> tuple[np.ndarray, Calibration | None]:
    """With no mask to give the level of blood, the points do. The artery corrects it, if they lie on plaque."""
    offsets = (np.indices((13, 13, 13)).reshape(3, -1).T - 6) * CLICK_MM / 10
    around = np.nan_to_num(sample(cta, points[:, None] + offsets)).reshape(-1, 13, 13, 13)
    brightest_hu = float(ndimage.uniform_filter(around, (1, 3, 3, 3)).max())
    level_hu = max(brightest_hu, OF_THE_POOL * blood_hu(cta.values, cta.grid), LEAST_BLOOD_HU)
    line = route(cta, points, level_hu)
    calibration = calibrated_along(cta, line)
    if calibration and not 1 / SAME_LEVEL < max(calibration.blood_hu, LEAST_BLOOD_HU) / level_hu < SAME_LEVEL:
        line = route(cta, points, max(calibration.blood_hu, LEAST_BLOOD_HU))
        calibration = calibrated_along(cta, line)
    return line, calibration


def calibrated_along(cta: Image, line: np.ndarray) -> Calibration | None:
    points = evenly(line, 1.0)
    sections = Sections(points, np.gradient(points, axis=0), np.zeros(len(points)))
    profiles = np.median(np.nan_to_num(sections.rings(cta, RINGS_MM)), axis=2)
    half_hu = (profiles[:, :1] + profiles.min(axis=1, keepdims=True)) / 2
    return calibrate(cta, Sections(points, sections.headings, RINGS_MM[(profiles < half_hu).argmax(axis=1)]))


def _without_doubling_back(nodes: np.ndarray) -> np.ndarray:
    """A point that lies a little way up a side branch would leave a spur."""
    kept: list[int] = []
    for node in nodes.tolist():
        kept = kept[: kept.index(node) + 1] if node in kept else [*kept, node]
    return np.array(kept)
