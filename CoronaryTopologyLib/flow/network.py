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

    The pressure falls along a segment by (resistance + expansion × flow) × flow.
    """

    forest: Forest
    resistance: np.ndarray
    expansion: np.ndarray
    outlet_resistance: np.ndarray
    """Every leaf has an outlet. Any other segment has one unless this is zero."""
    names: list[str]
    length_cm: np.ndarray
    inlet_pressure: float = AORTIC_PRESSURE


def poiseuille_resistance(length_mm: np.ndarray, radius_mm: np.ndarray) -> np.ndarray:
    """8 μ L / (π r⁴)."""
    return 8 * VISCOSITY_POISE * (length_mm / 10) / (np.pi * (radius_mm / 10) ** 4)
