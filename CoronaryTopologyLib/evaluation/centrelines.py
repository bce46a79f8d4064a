"""A solved tree as the plain lists that results keep."""

import numpy as np

from ..anatomy.naming import main_paths
from ..flow.solution import Solution
from ..volumes.grid import as_position
from .result import Centreline


def centreline_of(solution: Solution) -> Centreline:
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    order = tree.forest.order
    rank = np.append(np.argsort(order), -1)
    return Centreline(
        points_ras_mm=[as_position(point) for point in tree.vessels.points_ras_mm[order]],
        parent=rank[np.where(tree.after_gap, -1, tree.forest.parent)[order]].tolist(),
        radius_mm=tree.vessels.radius_mm[order].round(3).tolist(),
        flow_ml_s=_rounded(solution.flow_ml_s[order]),
        ffr=_rounded(solution.ffr[order]),
        artery=[anatomy.artery_or_none(node) for node in order],
        main_paths={artery: rank[path].tolist() for artery, path in main_paths(tree, anatomy.names).items()},
    )


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.round(4).tolist()]
