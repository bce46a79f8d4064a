"""One mask's anatomy, whole: its rooted tree, its names and its taper."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..settings import ARTERIES, Artery, Position, Settings
from ..topology.complexity import noise_warnings
from ..topology.shape import Shape
from .links import continuations
from .naming import name_after, name_by_rule, renamed
from .ostia import Side, find_ostia, node_at
from .taper import Taper, fit_taper
from .tree import Tree, root_tree
from .vessels import trace_vessels

WIDEST_CORONARY_MM = 12.0


@dataclass(frozen=True, eq=False)
class Anatomy:
    tree: Tree
    names: np.ndarray
    """For each node, an index into ARTERIES, or -1 on a piece that belongs to no tree."""
    warnings: list[str]

    @cached_property
    def taper(self) -> Taper:
        return fit_taper(self.tree)

    def artery(self, node: int) -> Artery:
        """Of a node that has a name."""
        return ARTERIES[self.names[node]]

    def artery_or_none(self, node: int) -> Artery | None:
        return self.artery(node) if self.names[node] >= 0 else None


def anatomy_alone(shape: Shape, settings: Settings) -> Anatomy:
    """For a reference, or a prediction that has none."""
    vessels = trace_vessels(shape)
    gaps = continuations(vessels)
    given: dict[Side, Position | None] = {"left": settings.left_ostium_ras_mm, "right": settings.right_ostium_ras_mm}
    placed = {side: position for side, position in given.items() if position is not None and len(vessels)}
    tree = root_tree(vessels, find_ostia(vessels, gaps, placed), gaps, settings.bridge_mm)
    names, doubts = name_by_rule(tree)
    warnings = _oddities(tree)
    if len(vessels) and settings.artery_names:
        names = renamed(tree, names, settings.artery_names)
    else:
        warnings += [f"Check the ostia and artery names of {shape.mask.name}: {doubt}." for doubt in doubts]
    return Anatomy(tree, names, warnings)


def anatomy_after(shape: Shape, reference: Anatomy, settings: Settings) -> Anatomy:
    """For a prediction, which takes its reference's ostia and names."""
    vessels = trace_vessels(shape)
    ostia: dict[Side, int] = {}
    for side, ostium in reference.tree.ostia.items():
        node = node_at(vessels, reference.tree.vessels.points_ras_mm[ostium])
        if node is not None and node not in ostia.values():
            ostia[side] = node
    tree = root_tree(vessels, ostia, continuations(vessels), settings.bridge_mm)
    return Anatomy(tree, name_after(tree, reference.tree, reference.names), _oddities(tree))


def _oddities(tree: Tree) -> list[str]:
    name, radius_mm = tree.vessels.shape.mask.name, tree.vessels.radius_mm
    warnings = noise_warnings(tree.vessels.shape, tree.step_mm.sum())
    if 2 * radius_mm.max(initial=0) > WIDEST_CORONARY_MM:
        warnings.append(
            f"{name} is too wide for an artery at {tree.position(int(radius_mm.argmax()))}, so it probably "
            "includes the aorta or a chamber. Ostia, names and FFR are unreliable until that is removed."
        )
    if tree.parted_at is not None:
        warnings.append(
            f"The left and right trees of {name} touch. For flow they are parted at their thinnest link, "
            f"{tree.position(tree.parted_at)}."
        )
    return warnings
