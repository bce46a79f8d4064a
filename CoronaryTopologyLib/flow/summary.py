"""What the flow through one tree shows."""

import numpy as np

from ..findings.fusions import find_fusions
from ..findings.values import Bridge, Loop, Ostia
from ..naming.anatomy import Anatomy
from ..settings import ARTERIES, POSITIVE_FFR, Artery
from ..tree.rooted import Tree
from ..volumes.grid import as_position
from .lesions import lesions_of
from .samples import INTERVAL
from .solution import Solution
from .values import Perfusion, Territory, TreeFlow

UNPERFUSED_SHARE = 0.5
PARTLY_UNPERFUSED_MM = 10.0
LARGE_LOOP_MM = 20.0


def summarise(solution: Solution, extent: Anatomy, lost: np.ndarray) -> TreeFlow:
    """`extent` says how far each territory should reach, and `lost` marks its nodes that get no flow."""
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    min_ffr = solution.minimum(solution.ffr)
    spread, chance = _interval(min_ffr, list(solution.sampled_minima.values()))
    territories = {artery: _territory(solution, extent, lost, artery) for artery in ARTERIES}
    if territories["LM"].status == "absent":
        del territories["LM"]
    lesions, mild_lesions = lesions_of(solution)
    return TreeFlow(
        min_ffr=min_ffr,
        positive=None if min_ffr is None else min_ffr <= POSITIVE_FFR,
        min_ffr_range=spread,
        probability_positive=chance,
        range_crosses_threshold=None if spread is None else spread[0] <= POSITIVE_FFR < spread[1],
        total_flow_ml_s=float(np.nansum(solution.flow_ml_s[list(tree.ostia.values())])),
        ostia_ras_mm=Ostia(**{side: tree.position(node) for side, node in tree.ostia.items()}),
        territories=territories,
        lesions=lesions,
        mild_lesions=mild_lesions,
        dominance=anatomy.branches.dominance,
        dominance_unsure=anatomy.branches.dominance_unsure,
        unsure_names=anatomy.branches.unsure_names,
        fusions=find_fusions(anatomy),
        bridges=tuple(
            Bridge(
                position_ras_mm=tree.position(link.source, link.target),
                territory=anatomy.artery(link.source),
                width_mm=link.width_mm,
            )
            for link in tree.links
            if link.kind == "bridge"
        ),
        loops=_large_loops(tree),
        doubts=(),
    )


def _large_loops(tree: Tree) -> tuple[Loop, ...]:
    ends, _, length_mm = tree.loops
    large = length_mm >= LARGE_LOOP_MM
    places = map(as_position, tree.vessels.points_ras_mm[ends[large]].mean(axis=1))
    lengths = dict(zip(places, length_mm[large].round(1).tolist(), strict=True))
    return tuple(Loop(position_ras_mm=place, length_mm=length) for place, length in lengths.items())


def _territory(solution: Solution, extent: Anatomy, lost: np.ndarray, artery: Artery) -> Territory:
    own = extent.names == ARTERIES.index(artery)
    length_mm, lost_mm = (float(extent.tree.step_mm[nodes].sum()) for nodes in (own, own & lost))
    min_ffr = solution.minimum(solution.ffr, solution.anatomy.names == ARTERIES.index(artery))
    status: Perfusion = "perfused"
    if not length_mm:
        status = "absent"
    elif lost_mm > UNPERFUSED_SHARE * length_mm:
        status = "unperfused"
        if min_ffr is not None and min_ffr > POSITIVE_FFR:  # a stump's FFR would read as a healthy artery
            min_ffr = None
    elif lost_mm >= PARTLY_UNPERFUSED_MM:
        status = "partly unperfused"
    spread, chance = _interval(min_ffr, [each for name, each in solution.sampled_minima.items() if name == artery])
    return Territory(
        status=status,
        min_ffr=min_ffr,
        unperfused_mm=round(lost_mm, 1),
        min_ffr_range=spread,
        probability_positive=chance,
    )


def _interval(ffr: float | None, minima: list[np.ndarray]) -> tuple[tuple[float, float] | None, float | None]:
    """For the least of these arteries' samples: the interval, and the share that is positive."""
    if ffr is None or not minima:
        return None, None
    samples = np.min(minima, axis=0)
    low, high = np.quantile(samples, INTERVAL).tolist()
    return (min(low, ffr), max(high, ffr)), float(np.mean(samples <= POSITIVE_FFR))
