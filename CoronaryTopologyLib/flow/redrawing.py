"""A vessel's radii as the reader has settled them: lesions that are dismissed, and lesions that are measured."""

from dataclasses import dataclass

import numpy as np

from ..findings.stenoses import Narrowing, covered, find_narrowings
from ..naming.anatomy import Anatomy
from ..settings import Stretch
from ..tree.taper import FLANK_MM
from .stretches import nodes_of


@dataclass(frozen=True, eq=False)
class Redrawn:
    radius_mm: np.ndarray
    settled: np.ndarray
    """Marks the nodes whose radius is the reader's."""
    measured: dict[Stretch, Narrowing]


def redrawn(anatomy: Anatomy, dismissed: list[Narrowing], lesions: tuple[Stretch, ...]) -> Redrawn:
    tree, healthy_mm = anatomy.tree, anatomy.taper.healthy_radius_mm
    radius_mm, settled, measured = anatomy.radius_mm.copy(), tree.marks([]), {}
    found = find_narrowings(tree, anatomy.taper, radius_mm) if dismissed or lesions else []
    kept = [each for each in found if all(each.throat != other.throat for other in dismissed)]
    for each in dismissed:
        spared = np.concatenate([[], *(covered(tree, other) for other in kept)])
        nodes = np.setdiff1d(covered(tree, each, FLANK_MM), spared)
        radius_mm[nodes], settled[nodes] = np.maximum(radius_mm[nodes], healthy_mm[nodes]), True
    for lesion in lesions:
        nodes = nodes_of(tree, lesion, "lesions")
        held = [each for each in kept if each.throat in nodes and not settled[each.throat]]
        changed, to_mm = _reshaped(anatomy, radius_mm, nodes, held, lesion.diameter_mm / 2)
        radius_mm[changed], settled[changed] = to_mm, True
        throat = int(nodes[(radius_mm[nodes] / healthy_mm[nodes]).argmin()])
        onward = next(path for path in anatomy.taper.paths if nodes[-1] in path)
        same = [each for each in held if each.throat == throat]  # so that it is graded against the same neighbours
        reference_mm = anatomy.radius_mm[throat] / (1 - same[0].stenosis) if same else healthy_mm[throat]
        stenosis = max(1 - float(radius_mm[throat] / reference_mm), 0)
        measured[lesion] = Narrowing(int(nodes[0]), throat, int(nodes[-1]), onward, stenosis)
    return Redrawn(radius_mm, settled, measured)


def _reshaped(
    anatomy: Anatomy, radius_mm: np.ndarray, nodes: np.ndarray, held: list[Narrowing], least_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that change, and their radii. A lesion of the mask keeps its shape, stretched to the new limits."""
    tree, healthy_mm, depth_mm = anatomy.tree, anatomy.taper.healthy_radius_mm, anatomy.tree.depth_mm
    start_mm, end_mm = depth_mm[nodes[[0, -1]]]
    if not held:
        middle_mm = depth_mm[nodes[np.abs(depth_mm[nodes] - (start_mm + end_mm) / 2).argmin()]]
        share = np.interp(depth_mm[nodes], (start_mm, middle_mm, end_mm), (0, 1, 0))
        return nodes, radius_mm[nodes] + (least_mm - radius_mm[nodes]) * np.sin(np.pi / 2 * share) ** 2
    was = np.unique(np.concatenate([covered(tree, each) for each in held]))
    was, throat = was[depth_mm[was].argsort()], max(held, key=lambda each: each.stenosis).throat
    changed = np.union1d(nodes, was)
    then_mm = np.interp(depth_mm[changed], (start_mm, depth_mm[throat], end_mm), depth_mm[[was[0], throat, was[-1]]])
    open_share = np.interp(then_mm, depth_mm[was], radius_mm[was] / healthy_mm[was])
    tightest, shoulder = radius_mm[throat] / healthy_mm[throat], (radius_mm / healthy_mm)[was[[0, -1]]].min()
    depth_share = np.interp(open_share, (tightest, max(shoulder, tightest + 0.01)), (1, 0))
    to_mm = healthy_mm[changed] * open_share + (least_mm - radius_mm[throat]) * depth_share
    return changed, np.maximum(to_mm, np.minimum(least_mm, healthy_mm[changed]))
