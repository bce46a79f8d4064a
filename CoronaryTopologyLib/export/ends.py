"""Where each ostium and outlet is cut, and what its cap is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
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
INLET_RADII = 2.5


@dataclass(frozen=True)
class End:
    name: str
    tip: int
    node: int | None
    """Where it is cut. None if no plane parts it from the other vessels."""
    is_ostium: bool


@dataclass(frozen=True, eq=False)
class Inlet:
    """A straight tube that is added to an ostium at a fork, where no plane has a single vessel to cut."""

    ostium: int
    start_mm: np.ndarray
    outward: np.ndarray
    radius_mm: float

    @classmethod
    def at(cls, ostium: int, tree: FlowTree) -> "Inlet":
        start_mm, radius_mm = tree.points_mm[ostium], float(tree.radius_mm[ostium])
        near = tree.forest.below(ostium) & (tree.depth_mm <= MOST_SETBACK_MM)
        outward = start_mm - tree.points_mm[near].mean(axis=0)
        return cls(ostium, start_mm, outward / max(np.linalg.norm(outward), 1e-9), radius_mm)

    @property
    def length_mm(self) -> float:
        return INLET_RADII * self.radius_mm

    @property
    def end_mm(self) -> np.ndarray:
        return self.start_mm + self.length_mm * self.outward


def capped(mesh: Mesh, tree: FlowTree, inlets: Sequence[Inlet] = ()) -> tuple[Mesh, np.ndarray, list[End]]:
    """The mesh with its ends cut; for each triangle the position of its end in the list, or `WALL`; and that list."""
    tips = [*np.flatnonzero(tree.parent < 0), *np.flatnonzero(tree.forest.child_count == 0)]
    face = np.full(len(mesh.triangles), WALL)
    ends: list[End] = []
    for tip, name in zip(tips, _names(tree, tips), strict=True):
        path, node = tree.from_end(tip), None
        spared = _beyond_its_own(mesh, tree, path)
        spared[mesh.triangles[face != WALL]] = True
        added = [(tip, each.end_mm, each.outward) for each in inlets if each.ostium == tip]
        for candidate, centre, outward in added or _planes(tree, path):
            if made := cut(mesh, centre, outward, tree.radius_mm[candidate], spared):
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


def _planes(tree: FlowTree, path: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Nodes, their positions and the directions out of them, the best first."""
    from_tip_mm = np.abs(tree.depth_mm[path] - tree.depth_mm[path[0]])
    radii = OSTIUM_SETBACK_RADII if tree.parent[path[0]] < 0 else OUTLET_SETBACK_RADII
    for at in np.argsort(np.abs(from_tip_mm - radii * tree.radius_mm[path[0]])):
        near = path[np.abs(from_tip_mm - from_tip_mm[at]) <= TANGENT_MM]
        outward = tree.points_mm[near[0]] - tree.points_mm[near[-1]]
        if from_tip_mm[at] <= MOST_SETBACK_MM and outward.any():
            yield path[at], tree.points_mm[path[at]], outward / np.linalg.norm(outward)
