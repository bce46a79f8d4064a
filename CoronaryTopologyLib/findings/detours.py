"""Where an artery is closed on its own course, and the mask goes round by the side of a branch that touches it."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ..centreline.sections import least_share_held
from ..geometry.lines import at_arc, unit
from ..naming.anatomy import Anatomy
from ..tree.rooted import Tree
from .stenoses import Narrowing, find_narrowings

FROM_THE_THROAT_MM = (-1.3, 2.0)  # to the fork: the tightest place is the contact itself, or the branch before it
BEFORE_MM, AFTER_MM, AXIS_MM = 4.5, 3.0, 3.0  # from the fork to where the line is on the artery's axis again
GOES_ON = 0.45
"""The cosine between the axes before and after. A vessel that turns more than this has no one course."""
ASIDE = 0.65  # in radii: a healthy fork draws the line towards its branch too, but less
CORE, OPEN = 0.6, 0.6
"""The course is open if the mask holds the second share of each disc with the first share of the artery's radius."""


def detours(anatomy: Anatomy) -> list[tuple[float, int]]:
    """Each as its length and its fork."""
    tree = anatomy.tree
    forks = tree.flowing & (tree.forest.of_children(tree.carrying) > 1)
    return [
        (BEFORE_MM + AFTER_MM, fork)
        for each in find_narrowings(tree, anatomy.taper, tree.vessels.radius_mm)
        for fork in _forks_in_throat(tree, each, forks)
        if _is_a_detour(anatomy, each.path, fork)
    ]


def _forks_in_throat(tree: Tree, narrowing: Narrowing, forks: np.ndarray) -> list[int]:
    nodes = narrowing.path[forks[narrowing.path]]
    beyond_mm = tree.depth_mm[nodes] - tree.depth_mm[narrowing.throat]
    return nodes[(beyond_mm >= FROM_THE_THROAT_MM[0]) & (beyond_mm <= FROM_THE_THROAT_MM[1])].tolist()


def _is_a_detour(anatomy: Anatomy, path: np.ndarray, fork: int) -> bool:
    tree, vessels = anatomy.tree, anatomy.tree.vessels
    way, fork_mm = tree.forest.path_to(path[-1]), tree.depth_mm[fork]
    places_mm = fork_mm + np.array([-BEFORE_MM - AXIS_MM, -BEFORE_MM, AFTER_MM, AFTER_MM + AXIS_MM])
    points = at_arc(vessels.points_mm[way], places_mm)
    axes, span_mm = unit(points[1::2] - points[::2]), np.linalg.norm(points[2] - points[1])
    if axes[0] @ axes[1] < GOES_ON:
        return False
    course = CubicHermiteSpline([0, span_mm], points[1:3], axes)(np.linspace(0, span_mm, 25))
    radius_mm = np.interp(places_mm[2] + 1, tree.depth_mm[way], anatomy.taper.calibre_mm[way])
    aside_mm = np.linalg.norm(course - vessels.points_mm[fork], axis=1).min()
    return bool(aside_mm > ASIDE * radius_mm and least_share_held(vessels.shape.mask, course, CORE * radius_mm) < OPEN)
