"""Whether each artery was followed far enough to clear it. An occlusion with nothing beyond it leaves no gap."""

from collections.abc import Iterator

import numpy as np

from ..naming.anatomy import Anatomy
from ..naming.arteries import LAD, LCX, LM
from ..settings import Artery
from ..tree.rooted import STUB_MM
from ..tree.taper import FLARE_MM

SHORTEST_MM = {"LAD": 65.0, "LCx": 35.0, "RCA": 65.0}  # from the ostium, or for the LCx from its own origin
LESSER_RCA, SHORTEST_LESSER_RCA_MM = 0.9, 20.0  # beside a dominant LCx: of its width; and a length
LEFT_PDA_MM = 90.0  # from the ostium to the end of any PDA that the LCx gives
COURSES_MM = {"LAD": ((0, 1, -0.5), 50.0), "LCx": ((0, -1, 0), 12.0)}
"""How much each way of RAS counts, and how far the artery must get. A branch beside an occlusion goes elsewhere."""


def short_arteries(anatomy: Anatomy) -> dict[Artery, float]:
    """With the distance from its ostium at which each was lost."""
    tree, mains, short = anatomy.tree, anatomy.branches.main_vessels, {}
    for artery, path in mains.items():
        own = path[anatomy.names[path] == LCX] if artery == "LCx" else path
        shortest_mm = SHORTEST_LESSER_RCA_MM if artery == "RCA" and _lcx_dominates(anatomy) else SHORTEST_MM[artery]
        if not own.size or np.ptp(tree.depth_mm[own]) < shortest_mm or _is_off_course(anatomy, artery, own):
            short[artery] = float(tree.depth_mm[path[-1]])
    for fork, end in _wider_dead_ends(anatomy, mains["LAD"]) if "LAD" in mains else ():
        runs_back = tree.vessels.points_ras_mm[end, 1] < tree.vessels.points_ras_mm[fork, 1]
        short["LCx" if runs_back and anatomy.names[fork] == LM else "LAD"] = float(tree.depth_mm[end])
    return {artery: length_mm for artery, length_mm in short.items() if length_mm}


def _is_off_course(anatomy: Anatomy, artery: Artery, path: np.ndarray) -> bool:
    """With the LAD gone, the LCx's longest branch may reach furthest forward, and be named for it."""
    offsets_mm = anatomy.tree.vessels.points_ras_mm[path] - anatomy.tree.vessels.points_ras_mm[path[0]]
    runs_as = {name for name, (way, least_mm) in COURSES_MM.items() if (offsets_mm * way).max(axis=0).sum() >= least_mm}
    return artery not in runs_as if artery == "LCx" else artery == "LAD" and runs_as != {"LAD"}


def _wider_dead_ends(anatomy: Anatomy, path: np.ndarray) -> Iterator[tuple[int, int]]:
    """The fork and the end of each branch that stops early though it is wider than what runs on: an artery's stump."""
    tree = anatomy.tree
    forest, depth_mm, radius_mm = tree.forest, tree.depth_mm, tree.vessels.radius_mm
    on_path, farthest_mm = tree.marks(path), tree.farthest_mm
    leaves = ~on_path & on_path[forest.upstream] & np.isin(anatomy.names, (LM, LAD)) & (tree.step_mm > 0)
    for first in np.flatnonzero(leaves & (farthest_mm > STUB_MM) & (farthest_mm <= SHORTEST_MM["LAD"])).tolist():
        fork, end = forest.parent[first], int((depth_mm * forest.below(first)).argmax())
        branch = forest.path_to(end)
        last = branch[depth_mm[branch] >= max(depth_mm[end] - 5, min(depth_mm[fork] + radius_mm[fork], depth_mm[end]))]
        onward = path[np.abs(depth_mm[path] - depth_mm[fork] - 8) < 5]
        if onward.size and np.median(radius_mm[last]) > np.median(radius_mm[onward]):
            yield fork, end


def _lcx_dominates(anatomy: Anatomy) -> bool:
    """With the RCA cut short, any branch of the LCx can pass for the PDA. But a dominant artery is long and wide."""
    tree, branches = anatomy.tree, anatomy.branches
    if "LCx" not in branches.main_vessels or branches.dominance != "left":
        return False
    if tree.depth_mm[anatomy.names == LCX].max(initial=0) < LEFT_PDA_MM:
        return False
    lcx, rca = (branches.main_vessels[each] for each in ("LCx", "RCA"))
    # At its start, since a thin branch may run on from an occlusion.
    lcx_mm, rca_mm = _first_radius_mm(anatomy, lcx[anatomy.names[lcx] == LCX], 25), _first_radius_mm(anatomy, rca, 12)
    return bool(rca_mm < LESSER_RCA * lcx_mm)


def _first_radius_mm(anatomy: Anatomy, path: np.ndarray, within_mm: float) -> float:
    """Clear of the flare at its origin; 0 for a vessel that is no more than that."""
    along_mm = anatomy.tree.depth_mm[path] - anatomy.tree.depth_mm[path[:1]]
    nodes = path[(along_mm >= FLARE_MM) & (along_mm <= within_mm)]
    return float(np.median(anatomy.tree.vessels.radius_mm[nodes])) if nodes.size else 0.0
