"""What decides whether a gap is crossed, where and how widely: the CT, a probability map, or shape alone."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import ndimage

from ..centreline.graph import Vessels
from ..evaluation.ct import calibrated_on
from ..evaluation.stumps import sections_of
from ..geometry.lines import evenly
from ..lumen.course import STEP_MM, Course, Stump, curve_between
from ..lumen.findings import Reading, Verdict
from ..lumen.following import SURE_ODDS, measure_gap
from ..lumen.measuring import Measurement
from ..lumen.reading import NARROWED, OPEN_ODDS, PATENT_ODDS, obstacle, read_gap
from ..lumen.sampling import sample
from ..lumen.tissue import unlike_artery
from ..lumen.tubeness import like_artery
from ..lumen.wayfinding import cheapest_way
from ..volumes.image import Image
from .candidates import Candidate
from .findings import GuideName

OVERLAP_MM = 3.0
"""A join runs this far into each stump, since a mask often comes to a point before it stops."""
WIDTH_TOLERANCE = 1.05
MAY_BE_NARROWED = 0.28  # calcium that is no brighter than blood can make a tight stenosis read this mild
SURE_DIAMETER_MM = 1.0  # the blur of two things that lie side by side can pass for a thinner lumen
PEER_PIECE_MM = 25.0  # a piece this long is most likely artery
LEAST_PROBABILITY = 0.05
SURE_LOG_ODDS = 1.0
"""With no image to check it, only a gap that is this likely by its shape is joined."""


@dataclass(frozen=True, eq=False)
class Crossing:
    """The N points and radii of a vessel across a gap, and whether to believe in it."""

    points_ras_mm: np.ndarray
    radii_mm: np.ndarray
    accepted: bool
    reason: str
    measured: bool = False
    ct: Verdict | None = None
    reading: Reading | None = None


class Guide(Protocol):
    name: GuideName
    doubts: list[str]

    def objection(self, piece: int) -> str | None:
        """Why this piece is no artery, if it is not."""

    def cross(self, before: Stump, after: Stump, candidate: Candidate | None) -> Crossing:
        """With no `candidate`, a user chose the ends, and the way between them may be any."""


def guide_for(vessels: Vessels, cta: Image | None) -> Guide:
    if cta is not None:
        return ByCt(vessels, cta)
    return ByShape(vessels) if vessels.shape.mask.probability is None else ByProbability(vessels)


class ByShape:
    name: GuideName = "shape"

    def __init__(self, vessels: Vessels) -> None:
        self.vessels, self.doubts = vessels, list[str]()

    def objection(self, piece: int) -> str | None:
        return None

    def cross(self, before: Stump, after: Stump, candidate: Candidate | None) -> Crossing:
        crossing = _guessed(before, curve_between(before, after), after, "the two ends point at each other")
        if candidate is None or candidate.log_odds >= SURE_LOG_ODDS:
            return crossing
        return replace(crossing, accepted=False, reason="the ends do not fit well enough to join by shape alone")


class ByProbability(ByShape):
    name: GuideName = "probability"

    def cross(self, before: Stump, after: Stump, candidate: Candidate | None) -> Crossing:
        probability = self.vessels.shape.mask.probability
        assert probability is not None
        way = cheapest_way(probability, before.steady[0], after.steady[0], lambda values, _: values.clip(0, 1))
        lowest = float(np.nan_to_num(sample(probability, evenly(way, STEP_MM))).min())
        if lowest < LEAST_PROBABILITY:
            crossing = _guessed(before, curve_between(before, after), after, "the probability map shows no way across")
            return replace(crossing, accepted=False)
        return _guessed(before, way, after, f"the probability stays at {lowest:.2f} or more all the way across")


class ByCt:
    name: GuideName = "cta"

    def __init__(self, vessels: Vessels, cta: Image) -> None:
        self.vessels, self.cta = vessels, cta
        self.calibration, self.doubts = calibrated_on(cta, vessels)

    def objection(self, piece: int) -> str | None:
        if self.calibration is None:
            return None
        own, lengths_mm = self.vessels.piece == piece, self.vessels.piece_length_mm
        trusted = (
            ~own & (lengths_mm >= min(PEER_PIECE_MM, np.delete(lengths_mm, piece).max(initial=0)))[self.vessels.piece]
        )
        return unlike_artery(self.cta, self.calibration, *(sections_of(self.vessels, each) for each in (own, trusted)))

    def cross(self, before: Stump, after: Stump, candidate: Candidate | None) -> Crossing:
        way = curve_between(before, after)
        if self.calibration is None:
            crossing = _guessed(before, way, after, "the mask does not lie on the CT's vessels")
            return replace(crossing, accepted=False, ct="unclear")
        if candidate is None:
            way = cheapest_way(self.cta, way[0], way[-1], like_artery(self.calibration.blood_hu))
        found = measure_gap(self.cta, self.calibration, before, after, None if candidate else way)
        verdict, reading = read_gap(found)
        if found is None or (verdict == "unclear" and obstacle(found)):
            return replace(_guessed(before, way, after, reading.reason), accepted=False, ct=verdict, reading=reading)
        span = _span(found.course)
        radii_mm = _as_masked(found, verdict, before, after)
        # A throat under two voxels wide cannot be drawn as it is.
        drawable = (
            verdict == "open" or radii_mm[found.course.gap].min() >= self.vessels.shape.mask.grid.spacing_mm.min()
        )
        sure = verdict == "narrowed" or (verdict == "open" and (reading.diameter_stenosis or 0) < MAY_BE_NARROWED)
        accepted, reason = verdict != "no lumen", reading.reason
        if verdict == "unclear":
            reason = "a lumen runs through the gap, but its width is unsure"
        if accepted and candidate and (doubt := _too_faint(found, reading, candidate)):
            accepted, reason = False, doubt
        measured = drawable and sure and not reading.calcium
        return Crossing(found.course.points[span], radii_mm[span], accepted, reason, measured, verdict, reading)


def _too_faint(found: Measurement, reading: Reading, candidate: Candidate) -> str | None:
    if found.occluded_odds > PATENT_ODDS:
        return "the lumen is too faint to tell from an occlusion"
    is_thread = (reading.min_diameter_mm or 0) < SURE_DIAMETER_MM and (reading.diameter_stenosis or 0) >= NARROWED
    if candidate.doubtful and found.closed_odds > (SURE_ODDS if is_thread else OPEN_ODDS):
        return "the piece may not belong there, and only a faint lumen leads to it"
    return None


def _span(course: Course) -> slice:
    overlap = round(OVERLAP_MM / STEP_MM)
    return slice(max(course.gap.start - overlap, 0), course.gap.stop + overlap)


def _guessed(before: Stump, way: np.ndarray, after: Stump, reason: str) -> Crossing:
    course = Course.through(before, way, after)
    points = course.points[_span(course)]
    first_mm = min(before.radius_mm, after.radius_mm) if before.is_side else before.radius_mm
    return Crossing(points, np.linspace(first_mm, after.radius_mm, len(points)), True, reason)


def _as_masked(found: Measurement, verdict: Verdict, before: Stump, after: Stump) -> np.ndarray:
    """The CT's radii, scaled where a mask is wider or thinner than its CT, lest a step read as a lesion."""
    lumen = found.lumen
    ratios = [before.radius_mm / lumen.healthy_mm[0]] * (not before.is_side) + [after.radius_mm / lumen.healthy_mm[-1]]
    ratio = float(np.clip(np.mean(ratios), 0.6, 1.6))
    radii_mm = np.minimum(lumen.radii_mm, WIDTH_TOLERANCE * lumen.healthy_mm)
    if verdict == "open":  # what wavers there is noise
        radii_mm = ndimage.gaussian_filter1d(radii_mm, 1 / STEP_MM, mode="nearest")
    return radii_mm * ratio / np.clip(ratio, 1 / WIDTH_TOLERANCE, WIDTH_TOLERANCE)
