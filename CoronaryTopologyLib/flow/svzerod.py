"""svZeroDSolver, the paper's solver. It runs in a child process, because a model that it dislikes crashes it."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..errors import InputError, require_extra
from ..topology.forest import Forest
from .network import Network

TIME_LIMIT_S = 600
CHILD = """
import json, sys, svzerod
with open(sys.argv[1]) as file:
    model = json.load(file)
solver = svzerod.Solver(model)
solver.run()
names = [vessel["vessel_name"] for vessel in model["vessels"]]
table = solver.get_full_result().groupby("name")["flow_in"].last()
with open(sys.argv[2], "w") as file:
    json.dump(table[names].tolist(), file)
"""


def model_of(network: Network) -> dict[str, Any]:
    """The network as a steady svZeroDSolver model, with an inlet for each tree and an outlet for each leaf."""
    network = _with_outlets_on_leaves(network)
    conditions, vessels, junctions = [], [], []
    for segment, artery in enumerate(network.names):
        ends = {}
        if network.forest.parent[segment] < 0:
            ends["inlet"] = f"OSTIUM{segment}"
            pressure = {"P": [network.inlet_pressure] * 2, "t": [0.0, 1.0]}
            conditions.append({"bc_name": ends["inlet"], "bc_type": "PRESSURE", "bc_values": pressure})
        if children := np.flatnonzero(network.forest.parent == segment).tolist():
            junctions.append(
                {
                    "junction_name": f"J{segment}",
                    "junction_type": "NORMAL_JUNCTION",
                    "inlet_vessels": [segment],
                    "outlet_vessels": children,
                }
            )
        else:
            ends["outlet"] = f"OUTLET{segment}"
            outlet = {"R": float(network.outlet_resistance[segment]), "Pd": 0.0}
            conditions.append({"bc_name": ends["outlet"], "bc_type": "RESISTANCE", "bc_values": outlet})
        vessels.append(
            {
                "vessel_id": segment,
                "vessel_name": f"{artery}_{segment}",
                "vessel_length": float(network.length_cm[segment]),
                "zero_d_element_type": "BloodVessel",
                "zero_d_element_values": {
                    "R_poiseuille": float(network.resistance[segment]),
                    "stenosis_coefficient": float(network.expansion[segment]),
                },
                **({"boundary_conditions": ends} if ends else {}),
            }
        )
    simulation = {
        "number_of_cardiac_cycles": 1,
        "number_of_time_pts_per_cardiac_cycle": 2,
        "rho_infty": 0.0,
        "maximum_nonlinear_iterations": 200,
    }
    return {
        "simulation_parameters": simulation,
        "boundary_conditions": conditions,
        "vessels": vessels,
        "junctions": junctions,
    }


def _with_outlets_on_leaves(network: Network) -> Network:
    """svZeroDSolver drains leaves only, so each leak becomes a side branch of no length, after the real segments."""
    leaks = np.flatnonzero((network.forest.child_count > 0) & (network.outlet_resistance > 0))
    parent, nothing = np.append(network.forest.parent, leaks), np.zeros(len(leaks))
    outlet_resistance = np.append(network.outlet_resistance, network.outlet_resistance[leaks])
    outlet_resistance[leaks] = 0
    return replace(
        network,
        forest=Forest(parent, np.arange(len(parent))),
        resistance=np.append(network.resistance, nothing),
        expansion=np.append(network.expansion, nothing),
        outlet_resistance=outlet_resistance,
        names=network.names + [f"{network.names[each]}_leak" for each in leaks],
        length_cm=np.append(network.length_cm, nothing),
    )


def solve(model: dict[str, Any]) -> np.ndarray:
    """Each vessel's flow in mL/s, the network's segments first."""
    require_extra("svzerod", "svzerod")
    remedy = "Use the built-in solver, kirchhoff, which solves the same equations."
    with TemporaryDirectory() as folder:
        model_file, flow_file = Path(folder, "model.json"), Path(folder, "flow.json")
        model_file.write_text(json.dumps(model))
        command = [sys.executable, "-c", CHILD, str(model_file), str(flow_file)]
        try:
            child = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            raise InputError(f"svZeroDSolver gave no answer in {TIME_LIMIT_S} s. {remedy}") from None
        if child.returncode:
            last_words = (child.stderr.strip().splitlines() or ["no message"])[-1]
            raise InputError(f"svZeroDSolver crashed (exit code {child.returncode}: {last_words}). {remedy}")
        return np.array(json.loads(flow_file.read_text()))
