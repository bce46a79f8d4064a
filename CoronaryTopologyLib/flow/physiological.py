"""A model that needs no reference: outlets at which the healthy tree draws its demand, and losses at jets and bends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..naming.anatomy import Anatomy
from .bends import bend_coefficients, bentness, curvatures
from .circuit import Circuit, step_resistance
from .jets import jet_coefficients, speed_up_coefficients
from .network import AORTIC_PRESSURE

LOWEST_HEALTHY_FFR = 0.2  # a tree too thin to carry its demand would otherwise need a negative outlet resistance
LEAST_DRAINED_SHARE = 1e-6  # less is rounding


@dataclass(frozen=True, eq=False)
class Model:
    """The outlets follow from the healthy radii alone, so other `radius_mm` leave them frozen."""

    anatomy: Anatomy
    healthy_flow_ml_s: np.ndarray
    radius_mm: np.ndarray

    def circuit(self) -> Circuit:
        resistance, expansion = self.losses(self.radius_mm[:, None])
        return Circuit(self.anatomy, self.radius_mm, resistance[:, 0], expansion[:, 0], self.outlet_resistance)

    def losses(self, radius_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ΔP / Q and ΔP / Q² on the step to each of N nodes, for (N, K) radii."""
        jets = jet_coefficients(self.anatomy, radius_mm, self._bentness)
        return step_resistance(self.anatomy, radius_mm), jets + self._healthy_expansion[:, None]

    @cached_property
    def outlet_resistance(self) -> np.ndarray:
        """What would cross a gap drains just before it, since the gap may well be open."""
        tree, flow = self.anatomy.tree, self.healthy_flow_ml_s * self.anatomy.tree.flowing
        drained = flow - tree.forest.of_children(flow)
        resistance = step_resistance(self.anatomy, self.anatomy.taper.healthy_radius_mm)
        drop = tree.forest.from_root((resistance + self._healthy_expansion * flow) * flow)
        pressure = (AORTIC_PRESSURE - drop).clip(min=LOWEST_HEALTHY_FFR * AORTIC_PRESSURE)
        return np.divide(pressure, drained, out=np.zeros_like(flow), where=drained > LEAST_DRAINED_SHARE * flow)

    @cached_property
    def _healthy_expansion(self) -> np.ndarray:
        tree, healthy_mm = self.anatomy.tree, self.anatomy.taper.healthy_radius_mm
        speed_ups = speed_up_coefficients(tree, healthy_mm, self.healthy_flow_ml_s)
        return speed_ups + bend_coefficients(self.anatomy, self._curvature)

    @cached_property
    def _curvature(self) -> np.ndarray:
        return curvatures(self.anatomy)

    @cached_property
    def _bentness(self) -> np.ndarray:
        return bentness(self.anatomy, self._curvature)
