"""The built-in solver."""

import numpy as np

from .network import Network

TOLERANCE = 1e-12
MAX_ITERATIONS = 200


def solve(network: Network) -> np.ndarray:
    """Each segment's flow in mL/s, by Newton's method on the expansion losses."""
    flow = np.zeros(len(network.resistance))
    # A leaf's outlet is in series with it; any other segment's is in parallel with its children.
    leaks = (network.forest.child_count > 0) & (network.outlet_resistance > 0)
    leakage = np.divide(1, network.outlet_resistance, out=np.zeros_like(flow), where=leaks)
    linear = network.resistance + network.outlet_resistance * ~leaks
    for _ in range(MAX_ITERATIONS):
        # Near the last flow Q₀, a loss kQ² is the resistance 2kQ₀ in series with the pressure step −kQ₀².
        slope = linear + 2 * network.expansion * np.abs(flow)
        previous, flow = flow, _solve_linear(network, slope, -network.expansion * flow * np.abs(flow), leakage)
        if not network.expansion.any() or np.abs(flow - previous).max() <= TOLERANCE * flow.max():
            return flow
    raise ArithmeticError("The flow did not converge.")


def _solve_linear(network: Network, slope: np.ndarray, step: np.ndarray, leakage: np.ndarray) -> np.ndarray:
    """Reduce each subtree to `pressure = resistance × flow + back_pressure` going up, then split flows going down."""
    order, parent = network.forest.order.tolist(), network.forest.parent.tolist()
    resistance, back_pressure = slope.tolist(), step.tolist()
    conductance, pushed = leakage.tolist(), [0.0] * len(order)  # summed over each segment's children
    for segment in reversed(order):
        if conductance[segment]:
            resistance[segment] += 1 / conductance[segment]
            back_pressure[segment] += pushed[segment] / conductance[segment]
        if parent[segment] >= 0:
            conductance[parent[segment]] += 1 / resistance[segment]
            pushed[parent[segment]] += back_pressure[segment] / resistance[segment]
    flow = [0.0] * len(order)
    for segment in order:
        above = parent[segment]
        pressure = network.inlet_pressure if above < 0 else (flow[above] + pushed[above]) / conductance[above]
        flow[segment] = (pressure - back_pressure[segment]) / resistance[segment]
    return np.array(flow)
