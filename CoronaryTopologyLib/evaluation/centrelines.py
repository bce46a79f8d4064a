"""A solved tree as the plain lists that results keep."""

import math

import numpy as np

from ..flow.solution import Solution
from ..names import BRANCHES
from ..naming.main_paths import main_paths, main_paths_after
from ..settings import ARTERIES, Artery
from .result import Centreline, Centrelines


def centrelines_of(prediction: Solution, reference: Solution | None = None) -> Centrelines:
    if reference is None:
        return Centrelines(prediction=_centreline(prediction, main_paths(prediction.anatomy)), reference=None)
    paths = main_paths(reference.anatomy)
    return Centrelines(
        prediction=_centreline(prediction, main_paths_after(prediction.anatomy, reference.anatomy, paths)),
        reference=_centreline(reference, paths),
    )


def _centreline(solution: Solution, paths: dict[Artery, np.ndarray]) -> Centreline:
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    order = tree.forest.order
    rank = np.append(np.argsort(order), -1)
    return Centreline(
        points_ras_mm=list(zip(*tree.vessels.points_ras_mm[order].T.round(2).tolist(), strict=True)),
        parent=rank[np.where(tree.after_gap, -1, tree.forest.parent)[order]].tolist(),
        radius_mm=tree.vessels.radius_mm[order].round(3).tolist(),
        flow_ml_s=_rounded(solution.flow_ml_s[order]),
        ffr=_rounded(solution.ffr[order]),
        artery=[(*ARTERIES, None)[name] for name in anatomy.names[order].tolist()],
        main_paths={artery: rank[path].tolist() for artery, path in paths.items()},
        branch=[(None, *BRANCHES)[each] for each in anatomy.branches.classes[order].tolist()],
        drained_ml_s=_rounded(solution.drained_ml_s[order]),
        read=solution.read[order].tolist(),
    )


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(4).tolist()]
