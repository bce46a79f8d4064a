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
from .measuring import OCCLUSION_SECTIONS
from .runs import Run, measure_run, stretches
from .sampling import sample
from .tubeness import FAT_HU, like_artery
from .wayfinding import Ways, way_to

LEAST_RADIUS_MM, STARVED_MM = 0.75, 0.55  # an artery shrinks beyond its occlusion
SHORTEST_MM, SHORTEST_BEYOND_MM, LONGEST_MM = 5.0, 10.0, 200.0  # of lumen; a vessel beyond an occlusion needs more
AHEAD_MM, MOUTH_MM, SPREAD = 24, 2.0, 0.6  # the cone in which the vessel is looked for
RING_MM, FEWEST_HINTS, MOST_HINTS, TRIED_HINTS = 3.2, 5, 400, 2
STRIDE_MM, ROOM_MM = 14.0, 9.0
WORTH = 25.0  # the cost, in mm of plain lumen, that a mm of progress is worth: a throat is crossed, and fat is not
CLEAR_MM, TIP_MM, TOUCHING_MM = 0.8, 1.5, 2.5  # from the mask's wall; its end; and from its wall again
LONGEST_THROAT_MM, FADED = 15.0, 0.6
ALIGNED = np.cos(np.radians(50))

_LATTICE = np.indices((AHEAD_MM, 33, 33)).reshape(3, -1).T - np.array([-2, 16, 16])
CONE = _LATTICE[np.hypot(*_LATTICE[:, 1:].T) <= MOUTH_MM + SPREAD * _LATTICE[:, 0]].astype(float)


@dataclass(frozen=True, eq=False)
class Onward:
    """A lumen of 1.5 mm or more beyond the end of a mask, or of 1.1 mm beyond an occlusion."""

    run: Run
    """From the mask's end to the last place that is so wide."""
    length_mm: float
    """Of the lumen that is so wide."""
    occluded_mm: float
    """Of the run that has no lumen."""
    radius_mm: float


@dataclass(frozen=True, eq=False)
class Tracker:
    """For one scan, and the N centreline nodes of its mask. It never follows what the mask already has."""

    cta: Image
    calibration: Calibration
    points_ras_mm: np.ndarray
    radii_mm: np.ndarray

    def beyond(self, stump: Stump) -> Onward | None:
        """Where nothing ahead looks like an artery, this takes a millisecond or two."""
        tip, ring_mm = stump.points_ras_mm[0], max(RING_MM, stump.radius_mm + 1.5)
        if (heading := stump.heading) is None or len(hints := self._hints(tip, heading, ring_mm, tip)) < FEWEST_HINTS:
            return None
        line, lead_in = self._followed(tip, heading, tip), stump.steady[::-1]
        found, end = self._measured(lead_in, line, tip, SHORTEST_MM), tip
        if found:
            lead_in = np.vstack([lead_in, found.run.points_ras_mm])
            end, heading = lead_in[-1], unit(lead_in[-1] - lead_in[-8])
            hints = self._hints(end, heading, ring_mm, tip)
        for _ in range(TRIED_HINTS):
            if len(hints := hints[KDTree(line).query(hints)[0] > RING_MM]) < FEWEST_HINTS:
                break
            onward = unit(hints[0] - end)
            line = self._while_as_bright(self._followed(hints[0], -onward, tip, 2))[::-1]
            if self._lies_ahead(line[0], end, heading):
                line = np.vstack([line[:-1], self._followed(hints[0], onward, tip)])
                if self._leads_away(line, end, tip) and (far := self._measured(lead_in, line, tip, SHORTEST_BEYOND_MM)):
                    return far
        return found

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

    def _hints(self, end: np.ndarray, heading: np.ndarray, ring_mm: float, tip: np.ndarray) -> np.ndarray:
        """Places ahead that are bright enough, and darker all round, the likeliest first."""
        points = end + CONE @ np.vstack([heading, frames(np.array([end, end + heading]))[0]])
        values = sample(self.cta, points)
        bright = np.flatnonzero(values > self._least_hu)
        beside = points[bright, None] + ring_mm * unit(points[1] - points[0]) * np.array([[1], [-1]])
        bright = bright[np.nan_to_num(sample(self.cta, beside)).max(axis=1) < _darker(values[bright])]  # cheaply, first
        bright = bright[~self._in_mask(points[bright], tip)]
        bright = bright[np.argsort(-values[bright].clip(max=self.calibration.blood_hu), kind="stable")[:MOST_HINTS]]
        sections = Sections(points[bright], points[bright] - end, np.zeros(len(bright)))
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
            if length_mm < ROOM_MM - 2 or np.mean(sample(self.cta, way) > self._least_hu) < 0.4:
                return np.vstack([line, way[1:]])
            way = evenly(way, STEP_MM)[:-4]  # its end may be drawn aside
            line, heading = np.vstack([line, way[1:]]), unit(way[-1] - way[-7])
            if arc_mm(line)[-1] > LONGEST_MM:
                break
        return line

    def _while_as_bright(self, line: np.ndarray) -> np.ndarray:
        """At an occlusion, the cheapest way on may be the vein beside it."""
        contrast_hu = sample(self.cta, line) - FAT_HU
        return line[: max(1, np.logical_and.accumulate(contrast_hu > FADED * contrast_hu[0]).sum())]

    @staticmethod
    def _lies_ahead(start: np.ndarray, end: np.ndarray, heading: np.ndarray) -> bool:
        """A vessel beyond an occlusion starts there. A vein or another branch comes from elsewhere."""
        ahead_mm = (start - end) @ heading
        return bool(ahead_mm > 0 and np.linalg.norm(start - end - ahead_mm * heading) <= MOUTH_MM + SPREAD * ahead_mm)

    def _leads_away(self, line: np.ndarray, end: np.ndarray, tip: np.ndarray) -> bool:
        if arc_mm(line)[-1] < SHORTEST_BEYOND_MM or self._in_mask(line[[0, -1]], tip, TOUCHING_MM).any():
            return False
        return bool(unit(line[0] - end) @ unit(evenly(line, 6)[1] - line[0]) > ALIGNED)

    def _measured(self, lead_in: np.ndarray, line: np.ndarray, tip: np.ndarray, shortest_mm: float) -> Onward | None:
        """From the tip on, if enough of `line` is wide."""
        if arc_mm(line)[-1] < shortest_mm:
            return None
        run = measure_run(self.cta, self.calibration, np.vstack([lead_in, line]))
        run = run[int(np.linalg.norm(run.points_ras_mm - tip, axis=1).argmin()) :]
        wide, start = _is_wide(run), np.linalg.norm(run.points_ras_mm - line[0], axis=1).argmin()
        for part in stretches(~wide):
            if part.start > start and (part.stop - part.start) * STEP_MM > LONGEST_THROAT_MM:
                wide[part.start :] = False
        for part in stretches(run.closed):
            if wide[part.stop :].sum() * STEP_MM < SHORTEST_BEYOND_MM:
                wide[part.start :] = False
        if STEP_MM * wide[start:].sum() < shortest_mm:
            return None
        run = run[: np.flatnonzero(wide)[-1] + 1]
        return Onward(
            run,
            STEP_MM * int(wide.sum()),
            STEP_MM * int(run.closed.sum()),
            float(np.median(run.radii_mm[wide[: len(run)]])),
        )


def _is_wide(run: Run) -> np.ndarray:
    least_mm = np.full(len(run), LEAST_RADIUS_MM)
    for part in stretches(run.closed):
        if part.stop - part.start >= OCCLUSION_SECTIONS and run.healthy_mm[part.start] >= LEAST_RADIUS_MM:
            least_mm[part.stop :] = STARVED_MM
    return ndimage.binary_opening(run.seen & (run.radii_mm >= least_mm), np.ones(5))


def _darker(values_hu: np.ndarray) -> np.ndarray:
    """Two thirds of the way up from fat: muscle may lie beside a thin artery."""
    return FAT_HU + 2 / 3 * (values_hu - FAT_HU)
