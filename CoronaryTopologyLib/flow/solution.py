"""The flow through one tree under either model, and what it shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..anatomy.findings import Bridge
from ..anatomy.heart import Anatomy
from ..anatomy.taper import Narrowing
from ..settings import ARTERIES, POSITIVE_FFR, Artery, Solver
from . import kirchhoff, svzerod
from .circuit import Circuit
from .findings import Lesion, Perfusion, Territory, TreeFlow

DOWNSTREAM_MM = 20.0
UNPERFUSED_SHARE = 0.5
PARTLY_UNPERFUSED_MM = 10.0


@dataclass(frozen=True, eq=False)
class Solution:
    """Per node; NaN where it is unperfused."""

    anatomy: Anatomy
    flow_ml_s: np.ndarray
    ffr: np.ndarray
    read: np.ndarray
    """Marks the nodes whose FFR counts."""
    varied_ffr: list[np.ndarray]
    model: dict[str, Any] | None = None
    """What svZeroDSolver was given, if it was the solver."""

    def minimum(self, ffr: np.ndarray, where: np.ndarray | bool = True) -> float | None:
        values = ffr[self.read & where]
        return float(values.min()) if values.size else None


def solve(circuit: Circuit, solver: Solver, smallest_read_mm: float, varied: list[Circuit]) -> Solution:
    network = circuit.network
    model = svzerod.model_of(network) if solver == "svzerod" and network.names else None
    flow, ffr = circuit.at_nodes(kirchhoff.solve(network) if model is None else svzerod.solve(model))
    read = circuit.anatomy.tree.flowing & (2 * circuit.anatomy.taper.healthy_radius_mm >= smallest_read_mm)
    return Solution(circuit.anatomy, flow, ffr, read, [each.ffr() for each in varied], model)


def unsolved(anatomy: Anatomy) -> Solution:
    nothing = np.full(len(anatomy.names), np.nan)
    return Solution(anatomy, nothing, nothing, anatomy.tree.marks([]), [])


def summarise(solution: Solution, extent: Anatomy, lost: np.ndarray) -> TreeFlow:
    """`extent` says how far each territory should reach, and `lost` marks its nodes that get no flow."""
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    min_ffr = solution.minimum(solution.ffr)
    minima = [each for ffr in (solution.ffr, *solution.varied_ffr) if (each := solution.minimum(ffr)) is not None]
    spread = (min(minima), max(minima)) if len(minima) > 1 else None
    territories = {artery: _territory(solution, extent, lost, artery) for artery in ARTERIES}
    if territories["LM"].status == "absent":
        del territories["LM"]
    lesions = [] if min_ffr is None else [_lesion(solution, narrowing) for narrowing in anatomy.taper.narrowings]
    return TreeFlow(
        min_ffr=min_ffr,
        positive=None if min_ffr is None else min_ffr <= POSITIVE_FFR,
        min_ffr_range=spread,
        range_crosses_threshold=None if spread is None else spread[0] <= POSITIVE_FFR < spread[1],
        total_flow_ml_s=float(np.nansum(solution.flow_ml_s[list(tree.ostia.values())])),
        ostia_ras_mm=tree.ostia_ras_mm,
        territories=territories,
        lesions=tuple(sorted(lesions, key=lambda lesion: -lesion.diameter_stenosis)),
        bridges=tuple(
            Bridge(
                position_ras_mm=tree.position(link.source, link.target),
                territory=anatomy.artery(link.source),
                width_mm=link.width_mm,
            )
            for link in tree.links
            if link.bridged
        ),
        loops=tree.large_loops(),
        doubts=(*tree.vessels.shape.mask.doubts, *anatomy.doubts),
    )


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
    return Territory(status=status, min_ffr=min_ffr, unperfused_mm=round(lost_mm, 1))


def _lesion(solution: Solution, narrowing: Narrowing) -> Lesion:
    anatomy, ffr = solution.anatomy, solution.ffr
    depth, throat, path = anatomy.tree.depth_mm, narrowing.throat, narrowing.path
    return Lesion(
        position_ras_mm=anatomy.tree.position(throat),
        territory=anatomy.artery(throat),
        diameter_stenosis=float(1 - anatomy.tree.vessels.radius_mm[throat] / anatomy.taper.healthy_radius_mm[throat]),
        length_mm=round(float(depth[narrowing.end] - depth[narrowing.start]), 1),
        ffr=float(np.interp(depth[narrowing.end] + DOWNSTREAM_MM, depth[path], ffr[path])),
        ffr_drop=float(ffr[anatomy.tree.forest.upstream[narrowing.start]] - ffr[narrowing.end]),
    )
