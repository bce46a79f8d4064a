"""A stenosis at an ostium that FFR leaves out, because it went with the aorta or passed for a pointed end."""

import numpy as np

from ..lumen.lines import at_arc, unit
from .aorta import AT_THE_WALL, feeding_radius_mm, thin_start
from .mouths import REACH_MM, STEP_MM, radii_on_the_way_in
from .tree import Tree

OSTIAL_MM = 1.5  # a rounded end is narrow for less than this
OSTIAL_STENOSIS, WEDGE_STENOSIS = 0.5, 0.65  # a funnel's corner, and an end cut at a slant, read up to this narrow
RIM_MM, SQUARE_TURN = 12.0, 0.5  # from the ostium, along the centreline; and a cosine
LEVEL_MM = 0.8
"""An end goes on narrowing. Behind a neck, the mask is no thinner at this distance."""
LEFT_OUT = 0.75  # of the least radius that the flow is solved with


def ostial_stenosis(tree: Tree, ostium: int) -> float:
    """0 unless it is tight enough for a doubt."""
    path = tree.forest.path_to(int((tree.depth_mm * (tree.root == ostium)).argmax()))
    if tree.root[path[-1]] != ostium:
        return 0.0
    feeding_mm = feeding_radius_mm(tree.vessels, tree.forest, ostium)
    narrowing = max(_narrow_start(tree, ostium, path, feeding_mm), feeding_mm and _neck(tree, path, feeding_mm))
    return narrowing if narrowing >= OSTIAL_STENOSIS else 0.0


def _narrow_start(tree: Tree, ostium: int, path: np.ndarray, feeding_mm: float) -> float:
    """The stenosis of a tree's first nodes, unless they are only a rim or a slanted cut."""
    vessels = tree.vessels
    # Not against the radius just beyond, which a funnel widens.
    healthy_mm = min(vessels.radius_mm[ostium], feeding_mm or np.inf)
    first_mm = vessels.measured_radius_mm[(tree.root == ostium) & (tree.depth_mm <= OSTIAL_MM)].mean()
    if (narrowing := 1 - first_mm / healthy_mm) < OSTIAL_STENOSIS or _is_a_corner(tree, ostium, path):
        return 0.0
    on_axis = thin_start(vessels, tree.forest, ostium, healthy_mm)[1] < AT_THE_WALL / 2
    # Taking the aorta off shaves a vessel that runs along it.
    return narrowing if narrowing >= WEDGE_STENOSIS or (on_axis and ostium not in vessels.on_aorta) else 0.0


def _is_a_corner(tree: Tree, ostium: int, path: np.ndarray) -> bool:
    """A funnel's rim has several, each with a tip, and the way in from one turns sharply into the vessel."""
    tips = (tree.root == ostium) & (tree.vessels.degree == 1) & (tree.depth_mm > 0) & (tree.depth_mm < RIM_MM)
    first, _, later = unit(np.diff(at_arc(tree.vessels.points_mm[path], np.linspace(0, RIM_MM, 4)), axis=0))
    return bool(tips.any() and first @ later < SQUARE_TURN)


def _neck(tree: Tree, path: np.ndarray, feeding_mm: float) -> float:
    """The tightest on the way in, in the mask as given; 0 if there is none, or if FFR has it."""
    solved_mm = tree.vessels.radius_mm[path[tree.depth_mm[path] <= REACH_MM]]
    healthy_mm = min(feeding_mm, solved_mm.max())
    radius_mm, level = radii_on_the_way_in(tree, path, healthy_mm), round(LEVEL_MM / STEP_MM)
    least_mm = radius_mm[level:][radius_mm[:-level] >= radius_mm[level:]].min(initial=np.inf)
    return float(1 - least_mm / healthy_mm) if least_mm < LEFT_OUT * solved_mm.min() else 0.0
