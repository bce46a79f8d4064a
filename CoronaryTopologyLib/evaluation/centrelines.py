"""A solved tree as the plain lists that results keep."""

import math

import numpy as np

from ..flow.solution import Solution
from ..names import BRANCHES
from ..naming.branches import OTHER
from ..settings import ARTERIES
from .result import Centreline, Centrelines


def centrelines_of(prediction: Solution, reference: Solution | None = None) -> Centrelines:
    return Centrelines(prediction=_centreline(prediction), reference=_centreline(reference) if reference else None)


def _centreline(solution: Solution) -> Centreline:
    anatomy, tree, branches = solution.anatomy, solution.anatomy.tree, solution.anatomy.branches
    order, vessels = tree.forest.order, branches.main_vessels
    rank = np.append(np.argsort(order), -1)
    return Centreline(
        points_ras_mm=list(zip(*tree.vessels.points_ras_mm[order].T.round(2).tolist(), strict=True)),
        parent=rank[np.where(tree.after_gap, -1, tree.forest.parent)[order]].tolist(),
        radius_mm=tree.vessels.radius_mm[order].round(3).tolist(),
        flow_ml_s=_rounded(solution.flow_ml_s[order]),
        ffr=_rounded(solution.ffr[order]),
        artery=[(*ARTERIES, None)[name] for name in anatomy.names[order].tolist()],
        main_paths={
            artery: rank[path[tree.perfused[path]]].tolist()
            for artery, path in vessels.items()
            if (anatomy.names[path[tree.perfused[path]]] == ARTERIES.index(artery)).any()
        },
        main_vessels={artery: rank[path].tolist() for artery, path in vessels.items()},
        links=[(int(rank[link.source]), int(rank[link.target])) for link in tree.links if link.kind == "gap"],
        branch=[(None, *BRANCHES)[each] for each in branches.classes[order].tolist()],
        segment=[each or None for each in (branches.segments * (branches.classes != OTHER))[order].tolist()],
        drained_ml_s=_rounded(solution.drained_ml_s[order]),
        read=solution.read[order].tolist(),
    )


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(4).tolist()]
