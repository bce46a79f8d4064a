"""A tree of resistors, in the CGS units that SimVascular uses: dyn/cm², mL/s."""

from dataclasses import dataclass

import numpy as np

from ..topology.forest import Forest

VISCOSITY_POISE = 0.035
DENSITY_G_ML = 1.06
AORTIC_PRESSURE = 90 * 1333.22


@dataclass(frozen=True, eq=False)
class Network:
    """S unbranched segments. Each root starts at `inlet_pressure`, and each outlet drains its segment's end to zero.

    The pressure falls along a segment by (resistance + expansion × flow) × flow. Those two and the outlets may
    have a column for each of many samples.
    """

    forest: Forest
    resistance: np.ndarray
    expansion: np.ndarray
    outlet_resistance: np.ndarray
    """Every leaf has an outlet. Any other segment has one unless this is zero."""
    names: list[str]
    length_cm: np.ndarray
    inlet_pressure: float = AORTIC_PRESSURE

    def ffr(self, flow_ml_s: np.ndarray) -> np.ndarray:
        """At each segment's end."""
        drop = (self.resistance + self.expansion * flow_ml_s) * flow_ml_s
        for segment in self.forest.order[self.forest.parent[self.forest.order] >= 0]:
            drop[segment] += drop[self.forest.parent[segment]]
        return (self.inlet_pressure - drop) / AORTIC_PRESSURE


def poiseuille_resistance(length_mm: np.ndarray | float, radius_mm: np.ndarray) -> np.ndarray:
    """8 μ L / (π r⁴)."""
    return 8 * VISCOSITY_POISE * 1e3 / np.pi * length_mm / np.square(radius_mm**2)
