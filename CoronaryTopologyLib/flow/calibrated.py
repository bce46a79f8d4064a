"""The paper's model: Poiseuille's law, and one outlet resistance fitted on the reference."""

import numpy as np
from scipy.optimize import brentq

from ..anatomy.heart import Anatomy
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

    def excess(log_resistance: float) -> float:
        ffr = circuit(reference, np.exp(log_resistance)).ffr()
        return float(np.median(ffr[reference.tree.outlets])) - MEDIAN_TERMINAL_FFR

    return float(np.exp(brentq(excess, *LOG_RESISTANCE_RANGE, xtol=1e-12)))
