"""The built-in solver. It sweeps the segments in turn, each a number or a row of samples."""

import numpy as np

from .network import Network

TOLERANCE = 1e-6
"""On the last change of flow. Newton's method squares it, so the flows are good to about 1e-12."""
MAX_ITERATIONS = 200


def solve(network: Network) -> np.ndarray:
    """Each segment's flow in mL/s, by Newton's method on the expansion losses."""
    expansion, outlet = network.expansion, network.outlet_resistance
    # A leaf's outlet is in series with it; any other segment's is in parallel with its children.
    leaks = ((outlet > 0).T & (network.forest.child_count > 0)).T
    leakage = np.divide(1, outlet, out=np.zeros_like(outlet), where=leaks)
    linear = network.resistance + outlet * ~leaks
    flow = _solve_linear(network, linear, np.zeros_like(linear), leakage)
    if not expansion.any():
        return flow
    most = np.sqrt(network.inlet_pressure / expansion.clip(min=1e-12))  # starting no higher saves many halvings
    for _ in range(MAX_ITERATIONS):
        # Near the last flow Q₀, a loss kQ² is the resistance 2kQ₀ in series with the pressure step −kQ₀².
        near = flow.clip(-most, most)
        slope = expansion * np.abs(near)
        flow = _solve_linear(network, linear + 2 * slope, -slope * near, leakage)
        if (np.abs(flow - near) <= TOLERANCE * np.abs(flow) + TOLERANCE**2 * flow.max()).all():
            return flow
    raise ArithmeticError("The flow did not converge.")


def _solve_linear(network: Network, slope: np.ndarray, step: np.ndarray, leakage: np.ndarray) -> np.ndarray:
    """Reduce each subtree to `pressure = resistance × flow + back_pressure` going up, then split flows going down."""
    order, parent = network.forest.order.tolist(), network.forest.parent.tolist()
    is_inner = (network.forest.child_count > 0).tolist()
    resistance, back_pressure = list(slope.copy()), list(step.copy())
    conductance, pushed = list(leakage.copy()), list(np.zeros_like(step))  # summed over each segment's children
    for segment in reversed(order):
        if is_inner[segment]:
            resistance[segment] += 1 / conductance[segment]
            back_pressure[segment] += pushed[segment] / conductance[segment]
        if parent[segment] >= 0:
            conductance[parent[segment]] += 1 / resistance[segment]
            pushed[parent[segment]] += back_pressure[segment] / resistance[segment]
    flow = np.zeros_like(slope)
    for segment in order:
        above = parent[segment]
        pressure = network.inlet_pressure if above < 0 else (flow[above] + pushed[above]) / conductance[above]
        flow[segment] = (pressure - back_pressure[segment]) / resistance[segment]
    return flow
