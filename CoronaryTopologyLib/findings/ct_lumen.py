"""The lumen that the CT shows along a mask's whole tree. The mask gives only the course."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..lumen.calibration import Calibration
from ..lumen.lines import COLUMNS, read_lines
from ..naming.anatomy import Anatomy
from ..settings import SMALLEST_READ_MM
from ..tree.rooted import Tree
from ..volumes.image import Image

LEAD_IN_MM = 5.0  # of its parent, which a branch is read with
MOST_ERROR_MM, MOST_ERROR_SHARE = 0.2, 0.15
"""A radius whose error is more than this, and more than this share of the vessel's, is not seen."""
LAST_MM = 3.0
"""Where less lumen than this is left, the vessel is ending, and its width says nothing of disease."""
THREAD_MM, THINNEST_MM = 0.004, 0.3  # the radius at which flow is solved in an occlusion; and the least of a vessel


@dataclass(frozen=True, eq=False)
class CtLumen:
    """Arrays have an entry for each node of `mask`, which is NaN where the CT was not read."""

    mask: Anatomy
    centres_ras_mm: np.ndarray
    radius_mm: np.ndarray
    """0 where there is no lumen."""
    error_mm: np.ndarray

    @cached_property
    def seen(self) -> np.ndarray:
        limit_mm = np.maximum(MOST_ERROR_MM, MOST_ERROR_SHARE * self.mask.taper.healthy_radius_mm)
        return (self.error_mm <= limit_mm) | (self.radius_mm == 0)

    @cached_property
    def ending(self) -> np.ndarray:
        tree = self.mask.tree
        return tree.forest.from_tips(tree.step_mm * tree.carrying * (self.radius_mm != 0)) < LAST_MM

    @cached_property
    def excess_mm(self) -> float:
        """How much the mask's radius usually has over the lumen's."""
        usual = self.seen & self.mask.taper.own & (self.radius_mm > 0)
        return float(np.median((self.mask.radius_mm - self.radius_mm)[usual])) if usual.any() else 0.0

    @cached_property
    def anatomy(self) -> Anatomy:
        """The mask's tree with the CT's radii, and the healthy taper that they give."""
        drawn_mm = (self.mask.radius_mm - self.excess_mm).clip(min=THINNEST_MM)
        radius_mm = np.where(self.seen & ~self.ending, self.radius_mm.clip(min=THREAD_MM), drawn_mm)
        return self.mask.with_lumen(radius_mm)

    @cached_property
    def counts(self) -> np.ndarray:
        """Marks the nodes at which the healthy vessel is wide enough to judge."""
        taper = self.anatomy.taper
        return self.mask.tree.carrying & taper.own & (2 * taper.healthy_radius_mm >= SMALLEST_READ_MM["physiological"])

    @cached_property
    def solved_radius_mm(self) -> np.ndarray:
        """For flow. A vessel is taken as healthy where it does not count."""
        return np.where(self.counts, self.anatomy.radius_mm, self.anatomy.taper.healthy_radius_mm)


def read_lumen(anatomy: Anatomy, cta: Image, calibration: Calibration) -> CtLumen:
    tree = anatomy.tree
    table, ways = np.full((len(tree.vessels), COLUMNS), np.nan), list(_ways(tree, anatomy.taper.paths))
    lines = [tree.vessels.points_ras_mm[np.append(lead_in, nodes)] for lead_in, nodes in ways]
    for (lead_in, nodes), reading in zip(ways, read_lines(cta, calibration, lines), strict=True):
        table[nodes] = reading[len(lead_in) :]
    radius_mm, error_mm, closed_odds = table[:, 3:].T
    return CtLumen(anatomy, table[:, :3], np.where(closed_odds > 0, 0, radius_mm), error_mm)


def _ways(tree: Tree, paths: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each vessel as far as it has no gap, after the nodes that lead into it."""
    jumps = tree.marks([link.target for link in tree.links if link.kind != "bridge"])
    for path in paths:
        for nodes in np.split(path, np.flatnonzero(jumps[path[1:]]) + 1):
            line = [nodes[0]]
            while (parent := tree.forest.parent[line[-1]]) >= 0 and not jumps[line[-1]]:
                if tree.span_mm[line].sum() > LEAD_IN_MM:
                    break
                line.append(parent)
            yield np.array(line[:0:-1], int), nodes
