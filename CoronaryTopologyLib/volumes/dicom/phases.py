"""Telling one series' cardiac phases apart. A stack never takes some slices from one and some from another."""

import re

import numpy as np

from ...errors import InputError
from .slices import PHASE_TAGS, Slice
from .stacks import Stack, heights_mm, places_of, slabs_joined, without_copies

# Siemens writes TP70PC0700 among its scan options, and others write "70%" into a comment.
PERCENT_PATTERNS = {
    "NominalPercentageOfCardiacPhase": r"(\d+(\.\d+)?)",
    "ScanOptions": r"TP(\d+(\.\d+)?)PC",
    "ImageComments": r"(\d+(\.\d+)?) ?%",
    "SeriesDescription": r"(\d+(\.\d+)?) ?%",
}
SYSTOLE_TO_DIASTOLE = 20  # percent; the beats of one scan differ by less


def phases_of(slices: list[Slice]) -> dict[str, Stack]:
    """By name; a single phase has the name ""."""
    ordered = [each for place in places_of(slices) for each in place]
    for names in _namings(ordered):
        groups = {
            name: [each for each, own in zip(ordered, names, strict=True) if own == name]
            for name in sorted(set(names), key=lambda name: (len(name), name))
        }
        if _cover_one_region(list(groups.values())):
            return {
                f"{name or 'unnamed'} {inner}".strip(): stack
                for name, group in groups.items()
                for inner, stack in phases_of(group).items()
            }
    places = [without_copies(place) for place in places_of(ordered)]
    if phases := _by_number(places):
        return {str(number): Stack(phase) for number, phase in enumerate(phases, 1)}
    stack = slabs_joined(places)
    if stack is None:
        raise InputError(
            f"The series of {slices[0].path} has different slices at one position, in phases that are not whole or "
            "that no tag tells apart. Export one whole phase."
        )
    _check_one_phase(stack.slices)
    return {"": stack}


def percent_of(slices: list[Slice]) -> float | None:
    """Where in the heartbeat one phase lies, if a tag says."""
    for keyword in PERCENT_PATTERNS:
        if percents := _percents(slices, keyword):
            return float(np.median(percents))
    return None


def _namings(slices: list[Slice]) -> list[list[str]]:
    """Each gives every slice the name of what may be its phase. The most telling comes first."""
    percents = [[_percent(each, keyword) for each in slices] for keyword in PERCENT_PATTERNS]
    return percents + [[each.tags[keyword] for each in slices] for keyword in PHASE_TAGS]


def _percent(one: Slice, keyword: str) -> str:
    found = re.search(PERCENT_PATTERNS[keyword], one.tags[keyword])
    return f"{float(found[1]):g}%" if found else ""


def _percents(slices: list[Slice], keyword: str) -> list[float]:
    return [float(text[:-1]) for each in slices if (text := _percent(each, keyword))]


def _check_one_phase(slices: list[Slice]) -> None:
    for keyword in PERCENT_PATTERNS:
        percents = _percents(slices, keyword)
        if percents and np.ptp(percents) > SYSTOLE_TO_DIASTOLE:
            raise InputError(
                f"The series of {slices[0].path} has some slices from {min(percents):g}% of the heartbeat and some "
                f"from {max(percents):g}%, in phases that are not whole. Export one whole phase."
            )


def _cover_one_region(groups: list[list[Slice]]) -> bool:
    """As phases do. Slabs follow one another, and leave holes if those of several beats share a name."""
    if len(groups) < 2 or not all(map(_is_unbroken, groups)):
        return False
    ends = heights_mm([each for group in groups for each in (group[0], group[-1])]).reshape(-1, 2)
    lows, highs = np.sort(ends).T
    return bool(highs.min() - lows.max() > (highs - lows).min() / 2)


def _is_unbroken(slices: list[Slice]) -> bool:
    steps = np.abs(np.diff(heights_mm([place[0] for place in places_of(slices)])))
    return bool(len(steps) and steps.max() < 1.5 * np.median(steps))


def _by_number(places: list[list[Slice]]) -> list[list[Slice]]:
    """With no tag to go by, the numbers must put the same steps between the pictures at every place."""
    if len(places[0]) < 2 or len({*map(len, places)}) > 1:
        return []
    steps = np.diff([[each.number for each in place] for place in places], axis=1)
    is_regular = (steps == steps[0]).all() and steps.any(axis=2).all()
    return list(map(list, zip(*places, strict=True))) if is_regular else []
