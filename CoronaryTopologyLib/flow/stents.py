"""Virtual stenting."""

import numpy as np

from ..findings.stenoses import Narrowing, covered, find_narrowings
from ..naming.anatomy import Anatomy
from ..settings import Position, Settings
from ..tree.rooted import Tree
from .stretches import UnplacedError, nodes_of
from .values import Stent

REACH_MM = 6.0
"""How near to a lesion's centreline its stent must be placed."""
LANDING_MM = 4.0
"""A stent reaches this far into the vessel on either side, and so covers the lesion's flanks."""
BRANCH_ORIGIN_MM = 6.0


def stented(anatomy: Anatomy, radius_mm: np.ndarray, settings: Settings) -> tuple[np.ndarray, tuple[Stent, ...]]:
    """The least radius that the stents leave at each node, which is 0 outside them; and the stents."""
    tree, healthy_mm = anatomy.tree, anatomy.taper.healthy_radius_mm
    narrowings = [each for each in find_narrowings(tree, anatomy.taper, radius_mm) if tree.perfused[each.end]]
    opened_mm, stents = np.zeros_like(radius_mm), []

    def place(nodes: np.ndarray, to_mm: np.ndarray | float, forks: np.ndarray, spared: list[Narrowing]) -> None:
        """A lesion at one of the `forks` takes in the branch's origin. Any other is left for a stent of its own."""
        onward = next(each for each in anatomy.taper.paths if nodes[-1] in each)
        fork = tree.forest.heads(tree.marks(np.union1d(nodes, onward)))
        origins = np.isin(fork, forks) & (tree.depth_mm - tree.depth_mm[fork] <= BRANCH_ORIGIN_MM)
        wanted_mm = healthy_mm * origins
        wanted_mm[nodes] = to_mm
        for each in spared:
            wanted_mm[covered(tree, each)] *= origins[each.throat]
        np.maximum(opened_mm, wanted_mm, out=opened_mm)

    for position in settings.stents_ras_mm:
        chosen = _lesion_at(tree, narrowings, position)
        nodes = covered(tree, chosen, LANDING_MM)
        place(nodes, healthy_mm[nodes], covered(tree, chosen, 1), [each for each in narrowings if each is not chosen])
        length_mm, diameter_mm = np.ptp(tree.depth_mm[nodes]), round(2 * healthy_mm[nodes].mean(), 1)
        stents.append(_stent(anatomy, nodes, position, tree.position(nodes[-1]), length_mm, diameter_mm))
    for each in settings.sized_stents:
        nodes = nodes_of(tree, each, "sized_stents")
        held = [covered(tree, lesion, 1) for lesion in narrowings if lesion.throat in nodes]
        place(nodes, each.diameter_mm / 2, np.intersect1d(nodes, np.concatenate([[], *held])), [])
        middle = tree.position(nodes[len(nodes) // 2])
        length_mm = min(each.length_mm, tree.depth_mm[nodes[-1]])
        stents.append(_stent(anatomy, nodes, middle, each.end_ras_mm, length_mm, each.diameter_mm))
    return opened_mm, tuple(stents)


def _lesion_at(tree: Tree, narrowings: list[Narrowing], position: Position) -> Narrowing:
    def distance_mm(narrowing: Narrowing) -> float:
        return np.linalg.norm(tree.vessels.points_ras_mm[covered(tree, narrowing)] - position, axis=1).min()

    chosen = min(narrowings, key=distance_mm, default=None)
    if chosen is None or distance_mm(chosen) > REACH_MM:
        places = "; ".join(",".join(map(str, tree.position(each.throat))) for each in narrowings)
        raise UnplacedError(
            f"{tree.vessels.shape.mask.name} has no perfused lesion within {REACH_MM:g} mm of the stent at "
            f"{position}. " + (f"Its lesions are at {places}." if places else "It has none to open."),
            "stents_ras_mm",
            position,
        )
    return chosen


def _stent(
    anatomy: Anatomy, nodes: np.ndarray, position: Position, end: Position, length_mm: float, diameter_mm: float
) -> Stent:
    middle = int(nodes[len(nodes) // 2])
    return Stent(
        position_ras_mm=position,
        territory=anatomy.artery(middle),
        place=anatomy.branches.place(middle),
        ends_ras_mm=(anatomy.tree.position(nodes[0]), end),
        length_mm=round(float(length_mm), 1),
        diameter_mm=round(float(diameter_mm), 2),
    )
