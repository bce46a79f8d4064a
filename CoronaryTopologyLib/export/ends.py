"""Where each ostium and outlet is cut, and what its cap is called."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .caps import cut
from .flow_tree import FlowTree
from .mesh import Mesh

WALL = -1
OUTLET_SETBACK_RADII = 2.0  # clear of the pointed tip that a segmentation has
OSTIUM_SETBACK_RADII = 0.5
MOST_SETBACK_MM = 8.0
TANGENT_MM = 1.5


@dataclass(frozen=True)
class End:
    name: str
    tip: int
    node: int | None
    """Where it is cut. None if no plane parts it from the other vessels."""
    is_ostium: bool


def capped(mesh: Mesh, tree: FlowTree) -> tuple[Mesh, np.ndarray, list[End]]:
    """The mesh with its ends cut; for each triangle the position of its end in the list, or `WALL`; and that list."""
    tips = [*np.flatnonzero(tree.parent < 0), *np.flatnonzero(tree.forest.child_count == 0)]
    face = np.full(len(mesh.triangles), WALL)
    ends: list[End] = []
    for tip, name in zip(tips, _names(tree, tips), strict=True):
        path, node = tree.from_end(tip), None
        spared = _beyond_its_own(mesh, tree, path)
        spared[mesh.triangles[face != WALL]] = True
        for candidate, outward in _planes(tree, path):
            if made := cut(mesh, tree.points_mm[candidate], outward, tree.radius_mm[candidate], spared):
                mesh, face, node = made.mesh, np.where(made.kept < 0, len(ends), face[made.kept]), int(candidate)
                break
        ends.append(End(name, int(tip), node, bool(tree.parent[tip] < 0)))
    return mesh, face, ends


def _names(tree: FlowTree, tips: list[int]) -> list[str]:
    """Words of letters, digits and underscores, as solvers want. A vessel's farthest outlet comes first."""
    names, seen = {}, Counter[str]()
    for tip in sorted(tips, key=lambda tip: -tree.depth_mm[tip]):
        vessel = tree.names[tip].replace("-", "_")
        stem = f"outlet_{vessel}" if tree.parent[tip] >= 0 else "ostium_right" if vessel == "RCA" else "ostium_left"
        seen[stem] += 1
        names[tip] = stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"
    return [names[tip] for tip in tips]


def _beyond_its_own(mesh: Mesh, tree: FlowTree, path: np.ndarray) -> np.ndarray:
    """Marks a vertex beside each node that the cut must leave: all but those of `path` and around its fork."""
    others = np.setdiff1d(np.arange(len(tree.parent)), path)
    apart = np.linalg.norm(tree.points_mm[others] - tree.points_mm[path[-1]], axis=1) > 2 * tree.radius_mm[path[-1]]
    spared = np.zeros(len(mesh.points_mm), bool)
    spared[KDTree(mesh.points_mm, balanced_tree=False).query(tree.points_mm[others[apart]])[1]] = True
    return spared


def _planes(tree: FlowTree, path: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Nodes and the directions out of them, the best first."""
    from_tip_mm = np.abs(tree.depth_mm[path] - tree.depth_mm[path[0]])
    radii = OSTIUM_SETBACK_RADII if tree.parent[path[0]] < 0 else OUTLET_SETBACK_RADII
    for at in np.argsort(np.abs(from_tip_mm - radii * tree.radius_mm[path[0]])):
        near = path[np.abs(from_tip_mm - from_tip_mm[at]) <= TANGENT_MM]
        outward = tree.points_mm[near[0]] - tree.points_mm[near[-1]]
        if from_tip_mm[at] <= MOST_SETBACK_MM and outward.any():
            yield path[at], outward / np.linalg.norm(outward)
