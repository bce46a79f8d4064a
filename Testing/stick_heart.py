"""A heart of straight tubes, whose ostia, names and lengths can be read off. The left ostium is at (0, 0, 40)."""

from functools import cache

import numpy as np

from CoronaryTopologyLib.geometry.lines import arc_mm, at_arc
from Testing.shapes import mask, tube

LEFT, RIGHT, FORK = (0, 0, 40), (14, 25, 25), (-12, 1, 39)
COURSES = {
    "LM": ([LEFT, FORK], (2.1, 2.1)),
    "LAD": ([FORK, (-28, 18, 34), (-38, 40, 15), (-48, 55, -15), (-54, 58, -40)], (1.8, 1.1)),
    "D1": ([(-28, 18, 34), (-48, 22, 27), (-66, 26, 5)], (1.2, 0.9)),
    "LCx": ([FORK, (-22, -14, 30), (-25, -30, 10), (-20, -36, -12)], (1.6, 1.1)),
    "RCA": ([RIGHT, (26, 35, 25), (40, 38, 8), (42, 28, -18), (24, 6, -32), (4, -10, -32)], (1.8, 1.3)),
    "PDA": ([(4, -10, -32), (-10, 6, -38), (-26, 22, -44)], (1.1, 0.9)),
}


def point_on(name, at_mm):
    return at_arc(np.array(COURSES[name][0], float), np.array([at_mm]))[0]


@cache
def vessel(name, first_mm=0, last_mm=np.inf, lesion=None):
    """A stretch of one vessel. A lesion is (middle_mm, length_mm, stenosis)."""
    corners, radii_mm = np.array(COURSES[name][0], float), COURSES[name][1]
    whole_mm = arc_mm(corners)[-1]
    along_mm = np.unique(np.r_[np.arange(0, whole_mm, 5), arc_mm(corners), first_mm].clip(first_mm, last_mm))
    left = 1
    if lesion:
        middle_mm, length_mm, stenosis = lesion
        along_mm = np.unique(
            np.r_[along_mm, (middle_mm + np.linspace(-0.5, 0.5, 21) * length_mm).clip(first_mm)].round(3)
        )
        left = 1 - stenosis * np.cos(np.pi * ((along_mm - middle_mm) / length_mm).clip(-0.5, 0.5)) ** 2
    return tube(at_arc(corners, along_mm), np.interp(along_mm, [0, whole_mm], radii_mm) * left)


def stick_heart(*more, without=()):
    """All its vessels but those named in `without`, and `more` voxels."""
    first, *rest = [vessel(name) for name in COURSES if name not in without] + list(more)
    for each in rest:
        first |= each
    return mask(first, name="stick heart")
