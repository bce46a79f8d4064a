"""Signs that a mask is not two whole coronary trees. Each is a clause that can follow "because"."""

import numpy as np

from ..settings import ARTERIES
from .naming import LAD, RCA
from .taper import LESION_STENOSIS
from .tree import Tree

WIDEST_CORONARY_MM = 12.0
MOST_PIECES, MOST_CENTRELINE_MM = 200, 5_000
MOST_STRAY_MM = 20.0
SHORTEST_MAIN_ARTERY_MM = 50.0


def odd_shapes(tree: Tree) -> list[str]:
    radius_mm, doubts = tree.vessels.radius_mm, []
    pieces, length_mm = len(tree.vessels.shape.piece_sizes), tree.step_mm.sum()
    if pieces > MOST_PIECES or length_mm > MOST_CENTRELINE_MM:
        doubts.append(f"the mask looks like noise, with {pieces:,} pieces and {length_mm:,.0f} mm of centreline")
    if 2 * radius_mm.max(initial=0) > WIDEST_CORONARY_MM:
        doubts.append(f"the mask seems to include the aorta or a chamber, at {tree.position(int(radius_mm.argmax()))}")
    if tree.parted_at is not None:
        doubts.append(f"the two trees touch, and are parted for flow at {tree.position(tree.parted_at)}")
    for side, ostium in tree.ostia.items():
        if (narrowing := 1 - tree.vessels.measured_radius_mm[ostium] / radius_mm[ostium]) >= LESION_STENOSIS:
            doubts.append(f"the mask narrows by {narrowing:.0%} right at the {side} ostium, which FFR leaves out")
    return doubts


def missing_parts(tree: Tree, names: np.ndarray) -> list[str]:
    """With no reference to say what should be there."""
    doubts = []
    if len(tree.ostia) == 1:
        doubts.append(f"only one tree was found, and it is taken to be the {next(iter(tree.ostia))} one")
    if (stray_mm := tree.step_mm[~tree.attached].sum()) > MOST_STRAY_MM:
        doubts.append(f"{stray_mm:.0f} mm of vessel lies in unperfused pieces that continue no artery")
    for artery in (LAD, RCA):
        if 0 < (length_mm := tree.step_mm[names == artery].sum()) < SHORTEST_MAIN_ARTERY_MM:
            doubts.append(f"the {ARTERIES[artery]} is only {length_mm:.0f} mm long")
    return doubts
