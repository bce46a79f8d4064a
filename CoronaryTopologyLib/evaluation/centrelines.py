"""A solved tree as the plain lists that results keep."""

from dataclasses import replace

import numpy as np

from ..findings.ct_lumen import CtLumen
from ..flow.solution import Solution
from ..names import BRANCHES
from ..naming.branches import OTHER
from ..settings import ARTERIES
from .result import Centreline, Centrelines, CtProfile


def centrelines_of(prediction: Solution, reference: Solution | None = None, ct: CtProfile | None = None) -> Centrelines:
    return Centrelines(
        prediction=replace(_centreline(prediction), ct=ct), reference=_centreline(reference) if reference else None
    )


def with_readers_part(
    centrelines: Centrelines, solution: Solution, settled: np.ndarray, with_stents: Solution | None
) -> Centrelines:
    order = solution.anatomy.tree.forest.order
    prediction = replace(
        centrelines.prediction,
        settled_radius_mm=_rounded(np.where(settled, solution.radius_mm, np.nan)[order]) if settled.any() else None,
        stented_ffr=_rounded(with_stents.ffr[order]) if with_stents else None,
    )
    return replace(centrelines, prediction=prediction)


def ct_profile(lumen: CtLumen, solution: Solution) -> CtProfile:
    order = lumen.mask.tree.forest.order
    seen, points = lumen.seen[order], zip(*lumen.centres_ras_mm[order].T.round(2).tolist(), strict=True)
    return CtProfile(
        points_ras_mm=[point if is_seen else None for point, is_seen in zip(points, seen.tolist(), strict=True)],
        radius_mm=_rounded(np.where(seen, lumen.radius_mm[order].round(3), np.nan)),
        error_mm=_rounded(np.where(seen, lumen.error_mm[order].round(3), np.nan)),
        ffr=_rounded(solution.ffr[order]),
    )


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
    return np.where(np.isnan(values), np.array(None), values.round(4)).tolist()
