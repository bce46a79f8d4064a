"""The part of a result's centreline that carries flow, and the resistances at which a surface of it can be cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..evaluation.result import Centreline
from ..flow import kirchhoff
from ..flow.network import AORTIC_PRESSURE, Network, poiseuille_resistance
from ..topology.forest import Forest

LEAST_FFR = 1e-4  # a result keeps four decimals


@dataclass(frozen=True, eq=False)
class FlowTree:
    """N nodes, each parent before its children. Points are RAS."""

    points_mm: np.ndarray
    parent: np.ndarray
    radius_mm: np.ndarray
    flow_ml_s: np.ndarray
    ffr: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, line: Centreline) -> "FlowTree":
        flow, parent = np.array(line.flow_ml_s, float), np.array(line.parent, int)
        kept = np.flatnonzero(Forest(parent, np.arange(len(parent))).from_tips(np.nan_to_num(flow), np.maximum) > 0)
        names = line.branch or line.artery
        return cls(
            np.array(line.points_ras_mm).reshape(-1, 3)[kept],
            np.where(parent[kept] < 0, -1, np.searchsorted(kept, parent[kept])),
            np.array(line.radius_mm)[kept],
            flow[kept],
            np.array(line.ffr, float)[kept],
            [str(line.artery[node] if names[node] in (None, "other") else names[node]) for node in kept],
        )

    @cached_property
    def forest(self) -> Forest:
        return Forest(self.parent, np.arange(len(self.parent)))

    @cached_property
    def depth_mm(self) -> np.ndarray:
        return self.forest.from_root(np.linalg.norm(self.points_mm - self.points_mm[self.forest.upstream], axis=1))

    def from_end(self, end: int) -> np.ndarray:
        """The nodes from an ostium or an outlet up to the nearest fork."""
        path = [end]
        if self.parent[end] < 0:
            while self.forest.child_count[path[-1]] == 1:
                path.append(int(np.flatnonzero(self.parent == path[-1])[0]))
        else:
            while self.parent[path[-1]] >= 0 and self.forest.child_count[path[-1]] <= 1:
                path.append(int(self.parent[path[-1]]))
        return np.array(path)

    def lumped_resistances(self, cuts: list[int]) -> np.ndarray:
        """For outlets at `cuts`, in dyn·s/cm⁵. Each takes all that drains beyond it, and a share of the leaks above.

        Conductances are lumped, and not flows, so that a lesion changes no outlet.
        """
        drained = self.flow_ml_s - self.forest.of_children(self.flow_ml_s)
        below = self.forest.from_tips(drained / (self.ffr.clip(min=LEAST_FFR) * AORTIC_PRESSURE))
        is_cut = np.isin(np.arange(len(below)), cuts).astype(float)
        inner = np.flatnonzero((self.parent >= 0) & (self.forest.from_tips(is_cut) > 0))
        share = np.where(self.parent < 0, below, 0)
        share[inner] = below[inner] / np.bincount(self.parent[inner], below[inner])[self.parent[inner]]
        return 1 / self.forest.from_root(share, np.multiply)[cuts]

    def lumped_flows(self, ostium: int, resistances: dict[int, float]) -> dict[int, float]:
        """In mL/s, through those of these outlets that lie below `ostium`, which keeps its pressure.

        Nothing leaks. Each step keeps its losses: Poiseuille's, and the rest of its drop as growing with flow squared.
        """
        outlet, upstream = np.zeros(len(self.parent)), self.forest.upstream
        outlet[list(resistances)] = list(resistances.values())
        nodes = np.flatnonzero(self.forest.below(ostium) & (self.forest.from_tips(outlet) > 0))
        if not len(nodes):
            return {}
        per_mm = poiseuille_resistance(1.0, self.radius_mm)
        viscous = (per_mm + per_mm[upstream]) / 2 * (self.depth_mm - self.depth_mm[upstream])
        rest = ((self.ffr[upstream] - self.ffr) * AORTIC_PRESSURE / self.flow_ml_s - viscous) / self.flow_ml_s
        forest = Forest(np.append(-1, np.searchsorted(nodes, self.parent[nodes[1:]])), np.arange(len(nodes)))
        viscous[ostium] = rest[ostium] = 0
        pressure = self.ffr[ostium] * AORTIC_PRESSURE
        flows = kirchhoff.solve(Network(forest, viscous[nodes], rest[nodes], outlet[nodes], [], np.zeros(0), pressure))
        drained = flows - forest.of_children(flows)
        return {int(node): float(flow) for node, flow in zip(nodes, drained, strict=True) if node in resistances}
