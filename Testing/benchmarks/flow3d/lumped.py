"""Our FFR under the conditions of an exported surface, whose outlets take the leaks too."""

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib.flow import kirchhoff
from CoronaryTopologyLib.flow.network import Network
from CoronaryTopologyLib.flow.physiological import Model
from CoronaryTopologyLib.topology.forest import Forest


def lumped_ffr(anatomy, ostium, outlets):
    """The nodes from the ostium's face to the outlets' faces, and the FFR at each."""
    tree, whole = anatomy.tree, anatomy.tree.forest
    flowing = np.flatnonzero(tree.flowing)
    centres = np.array([face["centre_lps_mm"] for face in (ostium, *outlets)]) * [-1, -1, 1]
    start, *ends = flowing[KDTree(tree.vessels.points_ras_mm[flowing]).query(centres)[1]]
    pressure, resistance = 10 * ostium["pressure_pa"], np.zeros(len(tree.vessels))
    resistance[ends] = [face["resistance_dyn_s_cm5"] for face in outlets]
    flow = whole.from_tips(np.divide(pressure, resistance, out=np.zeros_like(resistance), where=resistance > 0))
    flow *= whole.below(start)

    nodes = whole.order[flow[whole.order] > 0]
    number = np.full(len(flow), -1)
    number[nodes] = np.arange(len(nodes))
    forest = Forest(np.r_[-1, number[whole.parent[nodes[1:]]]], np.arange(len(nodes)))
    circuit = Model(anatomy, flow, tree.vessels.radius_mm).circuit()
    losses = (each[nodes] * (nodes != start) for each in (circuit.resistance, circuit.expansion))
    network = Network(forest, *losses, resistance[nodes], [], np.zeros(0), pressure)
    return nodes, network.ffr(kirchhoff.solve(network))
