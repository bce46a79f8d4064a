"""One tree of a mask as it is exported, and our model's FFR in it under the exported conditions."""

import json
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.export.surface import conditions_path, surface_of, write_surface
from CoronaryTopologyLib.flow import kirchhoff
from CoronaryTopologyLib.flow.bends import curvatures
from CoronaryTopologyLib.flow.network import AORTIC_PRESSURE, DENSITY_G_ML, Network
from CoronaryTopologyLib.flow.physiological import Model
from CoronaryTopologyLib.topology.forest import Forest


@dataclass(frozen=True)
class Tree:
    """N nodes from the ostium's cut to the outlets' cuts, each parent before its children."""

    conditions: dict
    """What the export wrote beside the surface."""
    ostium: dict
    outlets: dict[int, dict]
    """By their nodes. These and the ostium are faces of `conditions`."""
    forest: Forest
    points_lps_mm: np.ndarray
    radius_mm: np.ndarray
    healthy_radius_mm: np.ndarray
    read: np.ndarray
    main_paths: dict[str, np.ndarray]
    flow_ml_s: np.ndarray
    ffr: np.ndarray
    ffr_with_speed_up: np.ndarray

    @property
    def depth_mm(self):
        steps = self.points_lps_mm - self.points_lps_mm[self.forest.upstream]
        return self.forest.from_root(np.linalg.norm(steps, axis=1))


def exported_tree(mask, settings, ostium_name, path):
    """Writes the whole surface to `path`, as `coronary-topology export` does."""
    traced = TracedMask(mask)
    result = evaluate(traced, settings=settings)
    write_surface(result, mask, path)
    conditions = json.loads(conditions_path(path).read_text())
    faces = {face["name"]: face for face in conditions["faces"]}
    surface, line, anatomy = surface_of(result, mask), result.centrelines.prediction, traced.anatomy(settings)
    whole = surface.tree
    cuts = {end.name: end.node for end in surface.ends if end.node is not None}
    nodes = np.arange(len(whole.parent))
    above_a_cut = whole.forest.from_tips(np.isin(nodes, list(cuts.values())).astype(float)) > 0
    kept = np.flatnonzero(whole.forest.at_or_below(nodes == cuts[ostium_name]) & above_a_cut)
    forest = Forest(np.r_[-1, np.searchsorted(kept, whole.parent[kept[1:]])], np.arange(len(kept)))
    outlets = {int(np.searchsorted(kept, node)): faces[name] for name, node in cuts.items() if node in kept[1:]}

    vessels = anatomy.tree.vessels
    in_line = KDTree(line.points_ras_mm).query(whole.points_mm[kept])[1]
    in_anatomy = KDTree(vessels.points_ras_mm).query(whole.points_mm[kept])[1]
    no_flow, healthy_mm = np.zeros(len(vessels)), anatomy.taper.healthy_radius_mm
    circuit = Model(anatomy, no_flow, healthy_mm, vessels.radius_mm, curvatures(anatomy)).circuit()
    resistance, expansion = circuit.resistance[in_anatomy], circuit.expansion[in_anatomy]
    resistance[0] = expansion[0] = 0
    outlet_resistance = np.zeros(len(kept))
    outlet_resistance[list(outlets)] = [face["resistance_dyn_s_cm5"] for face in outlets.values()]
    pressure = 10 * faces[ostium_name]["pressure_pa"]
    network = Network(forest, resistance, expansion, outlet_resistance, [], np.zeros(0), pressure)
    paths = {artery: np.flatnonzero(np.isin(in_line, path)) for artery, path in line.main_paths.items()}
    return Tree(
        conditions,
        faces[ostium_name],
        outlets,
        forest,
        whole.points_mm[kept] * [-1, -1, 1],
        whole.radius_mm[kept],
        healthy_mm[in_anatomy],
        np.array(line.read)[in_line],
        {artery: path for artery, path in paths.items() if len(path)},
        *_solved(network),
        _ffr_with_speed_up(network, whole.radius_mm[kept]),
    )


def _solved(network):
    flow = kirchhoff.solve(network)
    drop = network.forest.from_root((network.resistance + network.expansion * flow) * flow)
    return flow, (network.inlet_pressure - drop) / AORTIC_PRESSURE


def _ffr_with_speed_up(network, radius_mm):
    """Less Bernoulli's head, ρv² for Poiseuille's profile. Lumping triples the speed in a tapering vessel's end."""
    head = DENSITY_G_ML * (100 / (np.pi * radius_mm**2)) ** 2
    at_outlets = head * (network.outlet_resistance > 0)
    inlet = network.inlet_pressure + head[0] * kirchhoff.solve(network)[0] ** 2
    flow, ffr = _solved(replace(network, expansion=network.expansion + at_outlets, inlet_pressure=inlet))
    return ffr - (head - at_outlets) * flow**2 / AORTIC_PRESSURE
