"""A tree of resistors, in the CGS units that SimVascular uses: dyn/cm², mL/s."""

from dataclasses import dataclass

import numpy as np

from ..topology.forest import Forest

VISCOSITY_POISE = 0.035
DENSITY_G_ML = 1.06
AORTIC_PRESSURE = 90 * 1333.22
EXPANSION_COEFFICIENT = 1.52


@dataclass(frozen=True, eq=False)
class Network:
    """S unbranched segments. Each root starts at `inlet_pressure`, and each leaf drains to zero through an outlet.

    The pressure falls along a segment by (resistance + expansion × flow) × flow.
    """

    forest: Forest
    resistance: np.ndarray
    expansion: np.ndarray
    outlet_resistance: np.ndarray
    """Zero for a segment that is not a leaf."""
    names: list[str]
    length_cm: np.ndarray
    inlet_pressure: float = AORTIC_PRESSURE


def poiseuille_resistance(length_mm: np.ndarray, radius_mm: np.ndarray) -> np.ndarray:
    """8 μ L / (π r⁴)."""
    return 8 * VISCOSITY_POISE * (length_mm / 10) / (np.pi * (radius_mm / 10) ** 4)


def expansion_coefficient(throat_radius_mm: float, healthy_radius_mm: float) -> float:
    """ΔP / Q² of the jet after a stenosis: 1.52 (ρ/2) (1/A₀)² (A₀/Aₛ − 1)²."""
    throat_cm2, healthy_cm2 = np.pi * (throat_radius_mm / 10) ** 2, np.pi * (healthy_radius_mm / 10) ** 2
    return EXPANSION_COEFFICIENT * DENSITY_G_ML / 2 * (1 / throat_cm2 - 1 / healthy_cm2) ** 2
