"""A stenosis at an ostium that FFR leaves out, because it went with the aorta or passed for a pointed end."""

import numpy as np

from .aorta import feeding_radius_mm
from .mouths import REACH_MM, STEP_MM, radii_on_the_way_in
from .rooted import Tree
from .twins import SHORTEST_TWIN_MM

OSTIAL_STENOSIS = 0.5
LEVEL_MM = 0.8
"""An end goes on narrowing. Behind a neck, the mask is no thinner at this distance."""
SNOUT_MM, SNOUT = 1.3, 0.3
"""A mask may start in the throat itself. A round or slanted end has more of its radius this far in."""
CORNER_MM = 4.0
"""A tree that forks so soon may start in the corner of two mouths. That is as pointed, and so may our own cut be."""
LEFT_OUT = 0.75  # of the least radius that the flow is solved with


def ostial_stenosis(tree: Tree, ostium: int) -> float:
    """The tightest on the way in, in the mask as given. 0 if it is too mild for a doubt, or if FFR has it."""
    path = tree.forest.path_to(int((tree.depth_mm * (tree.root == ostium)).argmax()))
    if tree.root[path[-1]] != ostium:
        return 0.0
    solved_mm = tree.vessels.radius_mm[path[tree.depth_mm[path] <= REACH_MM]]
    healthy_mm = min(feeding_radius_mm(tree.vessels, tree.forest, ostium) or np.inf, solved_mm.max())
    radius_mm, level = radii_on_the_way_in(tree, path, healthy_mm), round(LEVEL_MM / STEP_MM)
    least_mm = radius_mm[level:][radius_mm[:-level] >= radius_mm[level:]].min(initial=np.inf)
    snout_mm = radius_mm[: round(SNOUT_MM / STEP_MM)].max(initial=0)
    arteries = tree.forest.from_tips(tree.step_mm) >= SHORTEST_TWIN_MM
    forks = tree.forest.of_children(arteries)[path[tree.depth_mm[path] <= CORNER_MM]] > 1
    if 0 < snout_mm < SNOUT * healthy_mm and not forks.any() and ostium not in tree.vessels.on_aorta:
        least_mm = min(least_mm, snout_mm)
    narrowing = float(1 - least_mm / healthy_mm)
    return narrowing if narrowing >= OSTIAL_STENOSIS and least_mm < LEFT_OUT * solved_mm.min() else 0.0
