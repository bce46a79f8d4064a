"""The flow through one tree, under either model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..findings.stenoses import Narrowing, find_narrowings
from ..naming.anatomy import Anatomy
from ..settings import Artery, Solver
from . import kirchhoff, svzerod
from .circuit import Circuit
from .network import AORTIC_PRESSURE


@dataclass(frozen=True, eq=False)
class Solution:
    """Per node; NaN where it is unperfused."""

    anatomy: Anatomy
    radius_mm: np.ndarray
    """The radii that were solved: the mask's, or a stented vessel's."""
    outlet_resistance: np.ndarray
    """From the node to zero pressure, in dyn·s/cm⁵; 0 where nothing drains."""
    flow_ml_s: np.ndarray
    ffr: np.ndarray
    read: np.ndarray
    """Marks the nodes whose FFR counts."""
    sampled_minima: dict[Artery, np.ndarray]
    """Each artery's least FFR in each sample of what is unsure; `physiological` only."""
    model: dict[str, Any] | None = None
    """What svZeroDSolver was given, if it was the solver."""

    @cached_property
    def narrowings(self) -> list[Narrowing]:
        """The perfused ones."""
        found = find_narrowings(self.anatomy.tree, self.anatomy.taper, self.radius_mm)
        return [each for each in found if np.isfinite(self.ffr[each.end])]

    @property
    def drained_ml_s(self) -> np.ndarray:
        """By the pressure at each outlet."""
        resistance = np.where(self.outlet_resistance > 0, self.outlet_resistance, np.inf)
        return self.ffr * AORTIC_PRESSURE / resistance

    def minimum(self, ffr: np.ndarray, where: np.ndarray | bool = True) -> float | None:
        values = ffr[self.read & where]
        return float(values.min()) if values.size else None


def solve(circuit: Circuit, solver: Solver, read: np.ndarray, sampled_minima: dict[Artery, np.ndarray]) -> Solution:
    network = circuit.network
    model = svzerod.model_of(network) if solver == "svzerod" and network.names else None
    flows = kirchhoff.solve(network) if model is None else svzerod.solve(model)[: len(network.names)]
    flow_ml_s, ffr = circuit.at_nodes(flows)
    return Solution(
        circuit.anatomy, circuit.radius_mm, circuit.outlet_resistance, flow_ml_s, ffr, read, sampled_minima, model
    )


def unsolved(anatomy: Anatomy) -> Solution:
    tree, nothing = anatomy.tree, np.full(len(anatomy.names), np.nan)
    return Solution(anatomy, tree.vessels.radius_mm, np.zeros(len(nothing)), nothing, nothing, tree.marks([]), {})
