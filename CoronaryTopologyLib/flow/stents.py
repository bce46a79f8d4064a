"""Virtual stenting."""

import numpy as np

from ..errors import InputError
from ..findings.stenoses import Narrowing, find_narrowings
from ..naming.anatomy import Anatomy
from ..settings import Position

REACH_MM = 6.0
"""How near to a lesion's centreline its stent must be placed."""
LANDING_MM = 4.0
"""A stent reaches this far into the vessel on either side, and so covers the lesion's flanks."""
BRANCH_ORIGIN_MM = 6.0


class NothingToStentError(InputError):
    position: Position


def stented_radii(anatomy: Anatomy, positions: tuple[Position, ...]) -> np.ndarray:
    """With the lesion at each position opened to its healthy width."""
    tree, taper = anatomy.tree, anatomy.taper
    radius_mm, depth_mm = tree.vessels.radius_mm.copy(), tree.depth_mm
    narrowings = [each for each in find_narrowings(tree, taper, radius_mm) if tree.perfused[each.end]]

    def distance_mm(narrowing: Narrowing, position: Position) -> float:
        return np.linalg.norm(tree.vessels.points_ras_mm[covered(narrowing, 0)] - position, axis=1).min()

    def covered(narrowing: Narrowing, margin_mm: float) -> np.ndarray:
        along = depth_mm[narrowing.path]
        inside = (along >= depth_mm[narrowing.start] - margin_mm) & (along <= depth_mm[narrowing.end] + margin_mm)
        return narrowing.path[inside]

    for position in positions:
        chosen = min(narrowings, key=lambda each: distance_mm(each, position), default=None)
        if chosen is None or distance_mm(chosen, position) > REACH_MM:
            places = "; ".join(",".join(map(str, tree.position(each.throat))) for each in narrowings)
            error = NothingToStentError(
                f"{tree.vessels.shape.mask.name} has no perfused lesion within {REACH_MM:g} mm of the stent at "
                f"{position}. " + (f"Its lesions are at {places}." if places else "It has none to open.")
            )
            error.position = position
            raise error
        # A lesion at a fork takes in the branch's origin. Any other is left for a stent of its own.
        fork = tree.forest.heads(tree.marks(chosen.path))
        origins = np.isin(fork, covered(chosen, 1)) & (depth_mm - depth_mm[fork] <= BRANCH_ORIGIN_MM)
        others = [covered(each, 0) for each in narrowings if each is not chosen and not origins[each.throat]]
        nodes = np.setdiff1d(
            np.union1d(covered(chosen, LANDING_MM), np.flatnonzero(origins)), np.concatenate([[], *others])
        )
        radius_mm[nodes] = np.maximum(radius_mm[nodes], taper.healthy_radius_mm[nodes])
    return radius_mm
