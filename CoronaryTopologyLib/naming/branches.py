"""A tree's branches by name, its dominance, and the place of any node in a cardiologist's words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.lengths import settled
from ..names import BRANCHES, Branch, Dominance
from ..settings import ARTERIES, Artery, Position
from ..tree.rooted import Tree
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from .arteries import RCA, followed_nodes, node_named
from .bearings import take_bearings
from .branch_rules import Labelling
from .main_vessels import Courses
from .place import Place
from .segments import SEGMENTS, number_segments

OTHER = BRANCHES.index("other") + 1
WALL_MM = 2.0  # a voxel that the tracing left out is aorta, unless it is this near to a vessel


@dataclass(frozen=True, eq=False)
class Branches:
    """The arrays have an entry for each node."""

    tree: Tree
    classes: np.ndarray
    """ImageCAS-X's ids, and 0 on a piece that belongs to no tree."""
    segments: np.ndarray
    unsure: np.ndarray
    dominance: Dominance | None
    """None if the mask does not show it."""
    dominance_unsure: bool
    on_course: np.ndarray
    """Marks the nodes at which a main vessel may end. A prediction's must lie on its reference's."""

    @cached_property
    def main_vessels(self) -> dict[Artery, np.ndarray]:
        """The nodes of each artery from its ostium to the last that has its name, across any gap."""
        tree, paths = self.tree, {}
        for artery in ARTERIES[1:]:
            if (own := np.flatnonzero(self.on_course & (self.classes == BRANCHES.index(artery) + 1))).size:
                paths[artery] = tree.forest.path_to(own[settled(tree.depth_mm[own]).argmax()])
        return paths

    def place(self, node: int, before: int | None = None) -> Place | None:
        """Named after `node`. With the node `before` a gap, its distance is that of the gap's middle."""
        if not self.classes[node]:
            return None
        number = int(self.segments[node])
        unnamed = self.classes[node] == OTHER
        return Place(
            branch=BRANCHES[self.classes[node] - 1],
            segment=f"branch of the {SEGMENTS.get(number, 'ostium')}" if unnamed else SEGMENTS[number],
            segment_number=None if unnamed else number,
            from_ostium_mm=round(float(self.tree.depth_mm[[node, node if before is None else before]].mean()), 1),
            unsure=bool(self.unsure[node]),
        )

    @property
    def unsure_names(self) -> tuple[Branch, ...]:
        return tuple(BRANCHES[each - 1] for each in np.unique(self.classes[self.unsure]) if 0 < each < OTHER)

    def label_map(self, mask: Mask) -> LabelMap:
        """Of the mask that was traced, without its aorta. A piece that belongs to no tree is `other`."""
        vessels = self.tree.vessels
        at = vessels.shape.mask.voxels.find(mask.voxels.keys)
        classes = np.where(self.classes == 0, OTHER, self.classes).astype(np.uint8)
        labels, kept = vessels.wall.spread(classes)[at], at >= 0
        if not kept.all():
            distance_mm, nodes = vessels.node_tree.query(vessels.shape.in_mm(mask.voxels[~kept]))
            labels[~kept] = classes[nodes]
            kept[~kept] = distance_mm <= vessels.radius_mm[nodes] + WALL_MM
        return LabelMap(replace(mask, voxels=mask.voxels[kept]), labels[kept], dict(enumerate(BRANCHES, 1)))


def name_branches(
    tree: Tree, names: np.ndarray, given: tuple[tuple[Branch, Position], ...], in_doubt: np.ndarray
) -> Branches:
    """`given` are the user's names, and `in_doubt` marks the nodes whose very artery is unsure."""
    if not tree.ostia:
        none = np.zeros(len(names), int)
        return Branches(tree, none, none, in_doubt, None, True, tree.attached)
    taken = [(name, node) for name, position in given if tree.attached[node := node_named(tree, name, position)]]
    through = {ARTERIES.index(name): node for name, node in taken if name in ARTERIES}
    labelling = Labelling(Courses(tree, names, take_bearings(tree, names), through), taken)
    unsure = labelling.unsure | in_doubt
    return Branches(
        tree, labelling.classes, number_segments(labelling), unsure, *_dominance(labelling, unsure), tree.attached
    )


def branches_following(tree: Tree, reference: Branches) -> Branches:
    """A prediction's nodes take the names of the reference vessel that they follow, or else their parent's."""
    followed = followed_nodes(tree, reference.tree)
    taken = (
        np.append(each, 0).astype(each.dtype)[followed]
        for each in (reference.classes, reference.segments, reference.unsure)
    )
    classes, segments, unsure = taken
    theirs = reference.tree
    distance_mm, nearest = theirs.vessels.node_tree.query(tree.vessels.points_mm)
    on_main = theirs.marks(np.concatenate([np.empty(0, int), *reference.main_vessels.values()]))
    on_course = tree.attached & on_main[nearest] & (distance_mm <= theirs.vessels.radius_mm[nearest])
    return Branches(tree, classes, segments, unsure, reference.dominance, reference.dominance_unsure, on_course)


def _dominance(labelling: Labelling, unsure: np.ndarray) -> tuple[Dominance | None, bool]:
    """The tree that gives the PDA dominates; they share if the RCA gives it and the LCx the inferior wall's branch."""
    has = {name: labelling.classes == BRANCHES.index(name) + 1 for name in ("R-PDA", "R-PLA", "L-PDA", "L-PLA")}
    in_doubt = any(unsure[marked].any() for marked in has.values())
    if has["L-PDA"].any():
        return "shared" if has["R-PDA"].any() else "left", in_doubt or len(labelling.tree.ostia) < 2
    if has["R-PDA"].any():
        return "shared" if has["L-PLA"].any() else "right", in_doubt
    reaching = labelling.reaching_crux()
    return (None if reaching is None else "right" if reaching == RCA else "left"), True
