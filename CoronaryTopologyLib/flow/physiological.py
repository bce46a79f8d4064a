"""A model that needs no reference: outlets at which the healthy tree draws its demand, and losses at jets and bends."""

from dataclasses import dataclass, replace

import numpy as np

from ..naming.anatomy import Anatomy
from .bends import bend_coefficients
from .circuit import Circuit, step_resistance
from .jets import jet_coefficients
from .network import AORTIC_PRESSURE

DEMAND_CHANGE = 0.25
RADIUS_CHANGE_VOXELS = 0.25
LOWEST_HEALTHY_FFR = 0.2  # a tree too thin to carry its demand would otherwise need a negative outlet resistance
LEAST_DRAINED_SHARE = 1e-6  # less is rounding


@dataclass(frozen=True, eq=False)
class Model:
    """The outlets follow from the healthy radii alone, so other `radius_mm` leave them frozen."""

    anatomy: Anatomy
    healthy_flow_ml_s: np.ndarray
    healthy_radius_mm: np.ndarray
    radius_mm: np.ndarray
    curvature: np.ndarray

    def circuit(self) -> Circuit:
        """What would cross a gap drains just before it, since the gap may well be open."""
        tree, flow = self.anatomy.tree, self.healthy_flow_ml_s * self.anatomy.tree.flowing
        drained = flow - tree.forest.of_children(flow)
        drains = drained > LEAST_DRAINED_SHARE * flow
        bends = bend_coefficients(tree, self.curvature, self.healthy_radius_mm)
        drop = tree.forest.from_root((step_resistance(self.anatomy, self.healthy_radius_mm) + bends * flow) * flow)
        pressure = (AORTIC_PRESSURE - drop).clip(min=LOWEST_HEALTHY_FFR * AORTIC_PRESSURE)
        return Circuit(
            self.anatomy,
            self.radius_mm,
            step_resistance(self.anatomy, self.radius_mm),
            jet_coefficients(tree, self.radius_mm, self.healthy_radius_mm) + bends,
            np.divide(pressure, drained, out=np.zeros_like(flow), where=drains),
        )

    def varied(self) -> list["Model"]:
        """With demand ±25% and radius ± a quarter voxel, in all four combinations."""
        change_mm = RADIUS_CHANGE_VOXELS * np.cbrt(self.anatomy.tree.vessels.shape.mask.grid.voxel_mm3)
        return [
            replace(
                self,
                healthy_flow_ml_s=factor * self.healthy_flow_ml_s,
                healthy_radius_mm=np.maximum(self.healthy_radius_mm + widen_mm, self.healthy_radius_mm / 2),
                radius_mm=np.maximum(self.radius_mm + widen_mm, self.radius_mm / 2),
            )
            for factor in (1 - DEMAND_CHANGE, 1 + DEMAND_CHANGE)
            for widen_mm in (-change_mm, change_mm)
        ]
