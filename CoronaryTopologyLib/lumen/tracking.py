"""Following an artery on from the end of a mask, with no point to aim for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.lines import arc_mm, evenly, frames, unit
from ..volumes.image import Image
from .calibration import Calibration, Sections
from .course import STEP_MM, Stump
from .discs import disc
from .runs import Run, measure_run, stretches
from .sampling import sample
from .tubeness import FAT_HU, like_artery
from .ways import Ways, way_to

LEAST_RADIUS_MM = 0.75
SHORTEST_MM, SHORTEST_BEYOND_MM, LONGEST_MM = 5.0, 10.0, 200.0  # of lumen; a vessel beyond an occlusion needs more
AHEAD_MM, MOUTH_MM, SPREAD = 24, 2.0, 0.6  # the cone in which the vessel is looked for
RING_MM, FEWEST_HINTS, MOST_HINTS, TRIED_HINTS = 3.2, 5, 400, 2
STRIDE_MM, ROOM_MM = 14.0, 9.0
WORTH = 25.0  # the cost, in mm of plain lumen, that a mm of progress is worth: a throat is crossed, and fat is not
CLEAR_MM, TIP_MM, TOUCHING_MM = 0.8, 1.5, 2.5  # from the mask's wall; its end; and from its wall again
LONGEST_THROAT_MM = 15.0
ALIGNED = np.cos(np.radians(50))

_LATTICE = np.indices((AHEAD_MM, 33, 33)).reshape(3, -1).T - np.array([-2, 16, 16])
CONE = _LATTICE[np.hypot(*_LATTICE[:, 1:].T) <= MOUTH_MM + SPREAD * _LATTICE[:, 0]].astype(float)


@dataclass(frozen=True, eq=False)
class Onward:
    """A lumen of 1.5 mm or more, beyond the end of a mask."""

    run: Run
    """From the mask's end to the last place that is so wide."""
    length_mm: float
    """Of the lumen that is so wide."""
    occluded_mm: float
    """Of the stretch with no lumen that leads to it, if one does."""

    @property
    def radius_mm(self) -> float:
        return float(np.median(self.run.radii_mm[_is_wide(self.run)]))


@dataclass(frozen=True, eq=False)
class Tracker:
    """For one scan, and the N centreline nodes of its mask. It never follows what the mask already has."""

    cta: Image
    calibration: Calibration
    points_ras_mm: np.ndarray
    radii_mm: np.ndarray

    def beyond(self, stump: Stump) -> Onward | None:
        """Where nothing ahead looks like an artery, this takes a millisecond or two."""
        if (heading := stump.heading) is None:
            return None
        tip = stump.points_ras_mm[0]
        if len(hints := self._hints(tip, heading, max(RING_MM, stump.radius_mm + 1.5))) < FEWEST_HINTS:
            return None
        line = self._followed(tip, heading, tip)
        if arc_mm(line)[-1] >= SHORTEST_MM and (found := self._measured(stump, line, SHORTEST_MM)):
            return found
        for _ in range(TRIED_HINTS):
            if len(line) > 1:
                hints = hints[KDTree(line).query(hints)[0] > RING_MM]
            if len(hints) < FEWEST_HINTS:
                break
            onward = unit(hints[0] - tip)
            line = np.vstack([self._followed(hints[0], -onward, tip, 2)[:0:-1], self._followed(hints[0], onward, tip)])
            if self._resumes(line, tip, heading) and (found := self._measured(stump, line, SHORTEST_BEYOND_MM)):
                return found
        return None

    @cached_property
    def _nodes(self) -> KDTree:
        return KDTree(self.points_ras_mm)

    @cached_property
    def _least_hu(self) -> float:
        """A little off the axis of the thinnest lumen that counts."""
        share = float(disc([LEAST_RADIUS_MM], 0.4, self.calibration.blur_mm)[0])
        return FAT_HU + share * (self.calibration.blood_hu - FAT_HU)

    def _in_mask(self, points: np.ndarray, tip: np.ndarray, margin_mm: float = CLEAR_MM) -> np.ndarray:
        away_mm, nodes = self._nodes.query(points, distance_upper_bound=self.radii_mm.max() + margin_mm)
        nodes = nodes.clip(max=len(self.radii_mm) - 1)
        is_tip = np.linalg.norm(self.points_ras_mm[nodes] - tip, axis=1) <= TIP_MM
        return (away_mm <= self.radii_mm[nodes] + margin_mm) & ~is_tip

    def _hints(self, tip: np.ndarray, heading: np.ndarray, ring_mm: float) -> np.ndarray:
        """Places ahead that are bright enough, and darker all round, the likeliest first."""
        points = tip + CONE @ np.vstack([heading, frames(np.array([tip, tip + heading]))[0]])
        values = sample(self.cta, points)
        bright = np.flatnonzero(values > self._least_hu)
        beside = points[bright, None] + ring_mm * unit(points[1] - points[0]) * np.array([[1], [-1]])
        bright = bright[np.nan_to_num(sample(self.cta, beside)).max(axis=1) < _darker(values[bright])]  # cheaply, first
        bright = bright[~self._in_mask(points[bright], tip)]
        bright = bright[np.argsort(-values[bright].clip(max=self.calibration.blood_hu), kind="stable")[:MOST_HINTS]]
        sections = Sections(points[bright], points[bright] - tip, np.zeros(len(bright)))
        ring_hu = sections.rings(self.cta, np.array([ring_mm]))[:, 0]
        return points[bright[(ring_hu < _darker(values[bright, None])).mean(axis=1) >= 0.75]]

    def _followed(self, start: np.ndarray, heading: np.ndarray, tip: np.ndarray, strides: int = 20) -> np.ndarray:
        """The line of a bright tube, a stride at a time, for as long as there is one."""
        line, likelihood = start[None], like_artery(self.calibration.blood_hu)
        for _ in range(strides):
            here = line[-1]
            ways = Ways(self.cta, np.array([here, here + heading * ROOM_MM]), ROOM_MM, likelihood)
            offsets, lit = ways.points - here, np.flatnonzero(ways.like)
            barred = self._in_mask(ways.points[lit], tip) | (offsets[lit] @ heading < -1)
            if len(line) > 8:
                barred |= KDTree(line[:-8]).query(ways.points[lit])[0] < RING_MM / 2
            ways.like[lit[barred]] = 0
            cost, before = ways.search(ways.likeliest_near(here, 1.5), WORTH * STRIDE_MM)
            progress_mm = (np.linalg.norm(offsets, axis=1) + offsets @ heading) / 2
            way = ways.line(way_to(int((progress_mm.clip(max=STRIDE_MM) - cost / WORTH).argmax()), before))
            length_mm = arc_mm(way)[-1]
            if length_mm < ROOM_MM - 2 or not (sample(self.cta, way[len(way) // 2 :]) > self._least_hu).any():
                return np.vstack([line, way[1:]])
            way = evenly(way, STEP_MM)[:-4]  # its end may be drawn aside
            line, heading = np.vstack([line, way[1:]]), unit(way[-1] - way[-7])
            if arc_mm(line)[-1] > LONGEST_MM:
                break
        return line

    def _resumes(self, line: np.ndarray, tip: np.ndarray, heading: np.ndarray) -> bool:
        """A vessel beyond an occlusion starts ahead and leads away. A vein or another branch comes from elsewhere."""
        if arc_mm(line)[-1] < SHORTEST_BEYOND_MM or self._in_mask(line[[0, -1]], tip, TOUCHING_MM).any():
            return False
        across, leaving = line[0] - tip, unit(np.diff(evenly(line, 6)[:2], axis=0)[0])
        ahead_mm = across @ heading
        is_in_cone = np.linalg.norm(across - ahead_mm * heading) <= MOUTH_MM + SPREAD * ahead_mm
        return bool(ahead_mm > 0 and is_in_cone and unit(across) @ leaving > ALIGNED)

    def _measured(self, stump: Stump, line: np.ndarray, shortest_mm: float) -> Onward | None:
        tip = stump.points_ras_mm[0]
        run = measure_run(self.cta, self.calibration, np.vstack([stump.steady[::-1], line]))
        if run is None:
            return None
        run = run[int(np.linalg.norm(run.points_ras_mm - tip, axis=1).argmin()) :]
        wide, start = _is_wide(run), np.linalg.norm(run.points_ras_mm - line[0], axis=1).argmin()
        for part in stretches(~wide):
            if part.start > start and (part.stop - part.start) * STEP_MM > LONGEST_THROAT_MM:
                wide[part.start :] = False
        for part in stretches(run.closed):
            if wide[part.stop :].sum() * STEP_MM < SHORTEST_BEYOND_MM:
                wide[part.start :] = False
        if (length_mm := STEP_MM * int(wide[start:].sum())) < shortest_mm:
            return None
        run = run[: np.flatnonzero(wide)[-1] + 1]
        return Onward(run, length_mm, STEP_MM * int(run.closed.sum()))


def _is_wide(run: Run) -> np.ndarray:
    return ndimage.binary_opening(run.seen & (run.radii_mm >= LEAST_RADIUS_MM), np.ones(5))


def _darker(values_hu: np.ndarray) -> np.ndarray:
    """Two thirds of the way up from fat: muscle may lie beside a thin artery."""
    return FAT_HU + 2 / 3 * (values_hu - FAT_HU)
