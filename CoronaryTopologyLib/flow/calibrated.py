"""The paper's model: Poiseuille's law, and one outlet resistance fitted on the reference."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from ..naming.anatomy import Anatomy
from . import kirchhoff
from .circuit import Circuit, step_resistance

MEDIAN_TERMINAL_FFR = 0.85
LOG_RESISTANCE_RANGE = (-15.0, 30.0)


def circuit(anatomy: Anatomy, outlet_resistance: float) -> Circuit:
    tree = anatomy.tree
    resistance = step_resistance(anatomy, tree.vessels.radius_mm)
    return Circuit(
        anatomy,
        tree.vessels.radius_mm,
        resistance,
        np.zeros_like(resistance),
        tree.marks(tree.outlets) * outlet_resistance,
    )


def fit_outlet_resistance(reference: Anatomy) -> float:
    """The one at which the reference's median terminal FFR is 0.85. The reference needs an outlet."""

    network = circuit(reference, 1.0).network
    leaves = network.outlet_resistance > 0

    def excess(log_resistance: float) -> float:
        resistance = np.exp(log_resistance)
        flow = kirchhoff.solve(replace(network, outlet_resistance=leaves * resistance))
        return float(np.median(flow[leaves] * resistance / network.inlet_pressure)) - MEDIAN_TERMINAL_FFR

    return float(np.exp(brentq(excess, *LOG_RESISTANCE_RANGE, xtol=1e-12)))
