"""Sorting one series' slices into 3D stacks: one for each cardiac phase, without localisers and copies."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from ...errors import InputError
from .geometry import normal_of
from .slices import PHASE_TAGS, Slice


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


def phases_of(slices: list[Slice]) -> dict[str, list[Slice]]:
    """Each in order along the normal, by its name; a single phase has the name ""."""
    normal = normal_of(slices[0])
    ordered = sorted(slices, key=lambda each: (round(each.position_lps_mm @ normal, 2), _instance_number(each)))
    places = grouped(ordered, _place)
    if len(places) == len(slices):
        return {"": ordered}
    ordered = [group[0] for group in grouped(ordered, lambda each: (_place(each), _instance(each)))]
    for keyword in PHASE_TAGS:
        groups = grouped(ordered, lambda each: each.tags[keyword])  # noqa: B023 (called at once)
        if len(groups) > 1 and all(len({*map(_place, group)}) == len(group) == len(places) for group in groups):
            return {_phase_name(keyword, group[0].tags[keyword]): group for group in groups}
    # With no tag to tell them apart, the n-th different picture at each place is of the n-th phase.
    distinct = [_different(group) for group in grouped(ordered, _place)]
    count = max(map(len, distinct))
    if count > min(map(len, distinct)):
        raise InputError(
            f"The series of {slices[0].path} has different slices at one position, in phases or slabs that are not "
            "whole. Export one whole phase."
        )
    return {f"{number + 1}" if count > 1 else "": [group[number] for group in distinct] for number in range(count)}


def _place(one: Slice) -> Hashable:
    return tuple(one.position_lps_mm.round(2))


def _instance(one: Slice) -> Hashable:
    return one.tags["SOPInstanceUID"] or one.path, one.frame


def _instance_number(one: Slice) -> int:
    return int(one.tags["InstanceNumber"]) if one.tags["InstanceNumber"].isdecimal() else 0


def _different(slices: list[Slice]) -> list[Slice]:
    return slices if len(slices) == 1 else [group[0] for group in grouped(slices, lambda each: each.pixels().tobytes())]


def _phase_name(keyword: str, value: str) -> str:
    return f"{value.removesuffix('.0')}%" if keyword == "NominalPercentageOfCardiacPhase" else value
