"""Each narrowing as it is reported."""

from dataclasses import replace

import numpy as np

from ..findings.stenoses import Narrowing
from ..settings import Stretch
from ..tree.taper import LESION_STENOSIS, MILD_STENOSIS
from .solution import Solution
from .values import Lesion

DOWNSTREAM_MM = 20.0
MODERATE_STENOSIS, SEVERE_STENOSIS = 0.50, 0.70


def lesions_of(
    solution: Solution, measured: dict[Stretch, Narrowing] | None = None
) -> tuple[tuple[Lesion, ...], tuple[Lesion, ...]]:
    """The lesions, and the mild ones; each tightest first. One that the reader has `measured` is listed as given."""
    measured, forest = measured or {}, solution.anatomy.tree.forest
    taken = [node for each in measured.values() for node in forest.path_between(each.start, each.end)]
    lesions = [_lesion(solution, each) for each in solution.narrowings if each.throat not in taken]
    lesions += [_as_given(_lesion(solution, each), given) for given, each in measured.items()]
    lesions.sort(key=lambda each: -each.diameter_stenosis)
    count = sum(each.diameter_stenosis >= LESION_STENOSIS for each in lesions)
    return tuple(lesions[:count]), tuple(lesions[count:])


def _as_given(lesion: Lesion, given: Stretch) -> Lesion:
    assert lesion.ends_ras_mm is not None
    return replace(
        lesion,
        length_mm=given.length_mm,
        ends_ras_mm=(lesion.ends_ras_mm[0], given.end_ras_mm),
        grade=lesion.grade if lesion.diameter_stenosis >= MILD_STENOSIS else None,
        by_reader=True,
    )


def _lesion(solution: Solution, narrowing: Narrowing) -> Lesion:
    anatomy, ffr, tree = solution.anatomy, solution.ffr, solution.anatomy.tree
    depth, throat, path = tree.depth_mm, narrowing.throat, narrowing.path[tree.perfused[narrowing.path]]
    radius_mm, percent = float(solution.radius_mm[throat]), round(narrowing.stenosis, 2)  # graded as it is shown
    return Lesion(
        position_ras_mm=tree.position(throat),
        territory=anatomy.artery(throat),
        diameter_stenosis=narrowing.stenosis,
        length_mm=round(float(depth[narrowing.end] - depth[narrowing.start]), 1),
        ffr=float(np.interp(depth[narrowing.end] + DOWNSTREAM_MM, depth[path], ffr[path])),
        ffr_drop=float(ffr[tree.forest.upstream[narrowing.start]] - ffr[narrowing.end]),
        place=anatomy.branches.place(throat),
        grade="severe" if percent >= SEVERE_STENOSIS else "moderate" if percent >= MODERATE_STENOSIS else "mild",
        min_diameter_mm=round(2 * radius_mm, 2),
        min_area_mm2=round(np.pi * radius_mm**2, 2),
        ends_ras_mm=(tree.position(narrowing.start), tree.position(narrowing.end)),
    )
