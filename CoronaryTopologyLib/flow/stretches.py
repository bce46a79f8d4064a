"""Finding in a tree the places that the reader has given."""

import numpy as np

from ..errors import InputError
from ..settings import Stretch
from ..tree.rooted import Tree

REACH_MM = 3.0
"""How near to the centreline a stretch must end."""


class UnplacedError(InputError):
    """An `entry` of a `setting` names a place that the tree does not have."""

    def __init__(self, message: str, setting: str = "", entry: object = None) -> None:
        super().__init__(message)
        self.setting, self.entry = setting, entry


def nodes_of(tree: Tree, stretch: Stretch, setting: str) -> np.ndarray:
    """Upstream first, and at least two. One that would reach past the ostium stops there."""
    away_mm = np.linalg.norm(tree.vessels.points_ras_mm - stretch.end_ras_mm, axis=1)
    near = np.flatnonzero(tree.flowing & (tree.depth_mm > 0) & (away_mm <= REACH_MM))
    if not near.size:
        what = "lesion" if setting == "lesions" else "stent"
        message = f"{tree.vessels.shape.mask.name} has no perfused vessel within {REACH_MM:g} mm of the {what}"
        raise UnplacedError(f"{message} that ends at {stretch.end_ras_mm}.", setting, stretch)
    path = tree.forest.path_to(int(near[away_mm[near].argmin()]))
    before_mm = tree.depth_mm[path[-1]] - tree.depth_mm[path[:-1]]
    return path[np.abs(before_mm - stretch.length_mm).argmin() :]
