"""Sorting slices into a 3D stack, without localisers, copies and the overlap of slabs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from .geometry import normal_of
from .slices import PHASE_TAGS, Slice

ONE_PLACE_MM = 0.04


@dataclass(frozen=True, eq=False)
class Stack:
    slices: list[Slice]
    """In order along their normal."""
    overlapping: int = 0
    """How many more were left out where slabs overlap."""


def grouped(slices: Iterable[Slice], key: Callable[[Slice], Hashable]) -> list[list[Slice]]:
    groups = defaultdict(list)
    for each in slices:
        groups[key(each)].append(each)
    return list(groups.values())


def without_pictures(slices: list[Slice]) -> list[Slice]:
    """Localisers and captures are filed with the scan, but have a size or a plane of their own."""
    scans = [each for each in slices if "LOCALIZER" not in each.tags["ImageType"].upper()]
    usual = max(grouped(scans, lambda each: each.size), key=len, default=[])
    if len(usual) < 2:
        return usual
    normals = np.array([normal_of(each) for each in usual])
    in_plane = np.abs(normals @ np.median(normals, axis=0)) > 0.99
    return [each for each, kept in zip(usual, in_plane, strict=True) if kept]


def heights_mm(slices: list[Slice]) -> np.ndarray:
    return np.array([each.position_lps_mm for each in slices]) @ normal_of(slices[0])


def places_of(slices: list[Slice]) -> list[list[Slice]]:
    """The slices at each height, upwards along the normal, and in the order of their numbers."""
    heights = heights_mm(slices)
    order = np.argsort(heights)
    places = np.split(order, 1 + np.flatnonzero(np.diff(heights[order]) > ONE_PLACE_MM))
    return [sorted((slices[at] for at in place), key=lambda each: each.number) for place in places]


def without_copies(place: list[Slice]) -> list[Slice]:
    return place if len(place) == 1 else [group[0] for group in grouped(place, lambda each: each.pixels().tobytes())]


def slabs_joined(places: list[list[Slice]]) -> Stack | None:
    """Where two slabs overlap, each gives the half that is nearer to it. None if these are not slabs."""
    slices = [each for place in places for each in place]
    if len(slices) == len(places):
        return Stack(slices)
    level = {each: at for at, place in enumerate(places) for each in place}
    by_tag = (grouped(slices, lambda each: each.tags[keyword]) for keyword in PHASE_TAGS)  # noqa: B023 (called at once)
    for groups in (*by_tag, _runs(level)):
        slabs = sorted(({level[each]: each for each in group} for group in groups), key=min)
        if sum(map(len, slabs)) == len(slices) and all(starmap(_follows, pairwise(slabs))):
            cuts = [-1, *((max(lower) + min(upper)) / 2 for lower, upper in pairwise(slabs)), len(places)]
            kept = [
                slab[at]
                for slab, (low, high) in zip(slabs, pairwise(cuts), strict=True)
                for at in sorted(slab)
                if low <= at < high
            ]
            return Stack(kept, len(slices) - len(kept))
    return None


def _follows(lower: dict[int, Slice], upper: dict[int, Slice]) -> bool:
    """It goes on where the lower slab ends, and they share at most half of either."""
    return max(lower) - min(upper) + 1 <= min(len(lower), len(upper)) / 2


def _runs(level: dict[Slice, int]) -> list[list[Slice]]:
    """In the order of their numbers, a slab ends where the next slice is not one place further on."""
    slices = sorted(level, key=lambda each: each.number)
    if len({each.number for each in slices}) < len(slices):
        return [slices]
    steps = np.diff([level[each] for each in slices])
    ends = 1 + np.flatnonzero(steps != np.sign(np.median(steps)))
    return [slices[start:stop] for start, stop in pairwise([0, *ends, len(slices)])]
