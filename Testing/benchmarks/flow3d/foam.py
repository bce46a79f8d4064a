"""Steady laminar flow through an exported surface, by OpenFOAM's snappyHexMesh and simpleFoam."""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

LEVEL = 3
"""A cell of the lumen is the background's, halved this often."""
CELL_MM = 0.3
CELLS_ACROSS = 7
"""A main artery gets smaller cells where fewer than this would span it."""
CELLS_ACROSS_A_THROAT = 12
JET_MM = 12
STAGE, MOST_STAGES = 40, 8
"""The outlets' flows are corrected after each stage of so many iterations."""
TOLERANCE = 0.002
AVERAGED_STAGES = 4
"""A tight lesion's jet may never come to rest."""
DROP_EXPONENT = 1.5  # between friction's and a jet's; it only speeds the correction


def solve(tree, folder, fineness):
    """`folder` holds constant/triSurface/lumen.stl. Every cell's side is divided by `fineness`."""
    shutil.copytree(Path(__file__).with_name("case"), folder, dirs_exist_ok=True)
    names = [face["name"] for face in tree.outlets.values()]
    _write(folder / "system/parameters", _mesh_parameters(tree, fineness) | _flow_parameters(tree, names))
    _write(folder / "system/outlets", {name: _imposed_flow(name) for name in names})
    _write(folder / "system/stage", {"endTime": 0})
    _run(folder, "blockMesh")
    _run(folder, "snappyHexMesh", "-overwrite")
    check = _run(folder, "checkMesh")
    _run(folder, "renumberMesh", "-overwrite", "-no-fields")
    return {
        "cells": int(re.search(r"cells: +(\d+)", check)[1]),
        "mesh_check": re.search(r"Mesh OK|Failed \d+ mesh checks", check)[0],
    } | _flow(tree, folder, names)


def _flow(tree, folder, names):
    """Flows are imposed, and corrected until pressure = resistance × flow: imposing that pressure would diverge."""
    aortic_pa, outlets = tree.conditions["aortic_pressure_pa"], list(tree.outlets)
    resistance = np.array([face["resistance_pa_s_m3"] for face in tree.outlets.values()]) * 1e-6 / aortic_pa
    flows, ffrs = [tree.ffr[outlets] / resistance], []
    for stage in range(MOST_STAGES):
        ffrs.append(_stage(tree, folder, dict(zip(names, flows[stage], strict=True)), stage * STAGE))
        ffr, flow = ffrs[stage][outlets], flows[stage]
        mismatch = ffr - resistance * flow
        if settled := stage > 0 and np.abs([mismatch, ffr - ffrs[stage - 1][outlets]]).max() < TOLERANCE:
            break
        flows.append(flow + mismatch / (resistance + DROP_EXPONENT * (1 - ffr) / flow))
    last = slice(stage if settled else stage + 1 - AVERAGED_STAGES, stage + 1)
    ffr, flow = np.mean(ffrs[last], axis=0), np.mean(flows[last], axis=0)
    return {
        "ffr": ffr.tolist(),
        "flow_ml_s": flow.tolist(),
        "iterations": (stage + 1) * STAGE,
        "mismatch": np.abs(ffr[outlets] - resistance * flow).max(),
        "swing": np.ptp(np.array(ffrs[last])[:, outlets], axis=0).max(),
    }


def _stage(tree, folder, flows_ml_s, start):
    """FFR at each node, over the stage's last half. An outlet's is the mean over its face."""

    def pressure(path):
        """Over the ostium's, in Pa."""
        kinematic = np.loadtxt(folder / "postProcessing" / path)[STAGE // 2 :, 1:].mean(axis=0)
        return kinematic * 1e-6 * tree.conditions["density_kg_m3"]

    _write(folder / "system/stage", {"endTime": start + STAGE})
    for name, ml_s in flows_ml_s.items():
        (folder / "constant" / name).write_text(f"((0 {1000 * ml_s}))")
    if not start:
        _run(folder, "potentialFoam", "-initialiseUBCs", "-writephi")
    _run(folder, "simpleFoam")
    along = pressure(f"centreline/{start}/p")
    along[0] = 0  # on the ostium's face, where a probe may find no cell
    along[list(tree.outlets)] = [pressure(f"{name}/{start}/surfaceFieldValue.dat")[0] for name in flows_ml_s]
    return (tree.ostium["pressure_pa"] + along) / tree.conditions["aortic_pressure_pa"]


def _mesh_parameters(tree, fineness):
    block_mm = CELL_MM / fineness * 2**LEVEL
    vertices = np.array([face["centre_lps_mm"] for face in (tree.ostium, *tree.outlets.values())])
    low = np.vstack([vertices, tree.points_lps_mm]).min(axis=0) - 5
    counts = np.ceil((tree.points_lps_mm.max(axis=0) + 5 - low) / block_mm).astype(int)
    spheres = dict(_refinements(tree))
    return {
        "corners": [low + block_mm * counts * corner[::-1] for corner in itertools.product((0, 1), repeat=3)],
        "blockCells": counts,
        "level": LEVEL,
        "inside": tree.points_lps_mm[np.argmax(tree.depth_mm > 3)] + 0.0123,  # off every cell's face
        "faceNames": {face["name"]: {"name": face["name"]} for face in tree.conditions["faces"]},
        "spheres": {
            f"at{node}": {"type": "sphere", "origin": tree.points_lps_mm[node], "radius": radius_mm}
            for node, (radius_mm, _) in spheres.items()
        },
        "sphereLevels": {
            f"at{node}": {"mode": "inside", "levels": [[1, LEVEL + halvings]]}
            for node, (_, halvings) in spheres.items()
        },
    }


def _refinements(tree):
    """Nodes, each with a sphere's radius and how often the cells in it are halved."""
    narrowed = tree.radius_mm < 0.7 * tree.healthy_radius_mm
    across = np.where(narrowed, CELLS_ACROSS_A_THROAT, CELLS_ACROSS)
    halvings = np.ceil(np.log2(across * CELL_MM / (2 * tree.radius_mm))).clip(0, 2).astype(int)
    for node in tree.outlets:  # snapping rounds off a cap that is only three cells wide
        yield node, (tree.radius_mm[node] + CELL_MM, 1)
    for path in tree.main_paths.values():
        depth_mm = tree.depth_mm[path]
        for node, beyond_mm in zip(path, depth_mm[:, None] - depth_mm[narrowed[path]], strict=True):
            if count := max(halvings[node], int(((beyond_mm > -1) & (beyond_mm < JET_MM)).any())):
                yield node, (1.2 * tree.radius_mm[node] + CELL_MM, count)


def _flow_parameters(tree, names):
    average = {"type": "surfaceFieldValue", "libs": ["fieldFunctionObjects"], "regionType": "patch", "fields": ["p"]}
    average |= {"operation": "areaAverage", "writeFields": "false", "log": "false"}
    return {
        "viscosity": 1e6 * tree.conditions["viscosity_pa_s"] / tree.conditions["density_kg_m3"],
        "stageLength": STAGE,
        "probes": tree.points_lps_mm,
        "outletPressures": {name: average | {"name": name} for name in names},
    }


def _imposed_flow(name):
    rate = {"type": "tableFile", "file": f'"<constant>/{name}"'}
    return {"type": "flowRateOutletVelocity", "volumetricFlowRate": rate, "value": "uniform (0 0 0)"}


def _write(path, entries):
    path.write_text(_entries(entries))


def _entries(entries):
    return "".join(
        f"{key} {{\n{_entries(value)}}}\n" if isinstance(value, dict) else f"{key} {_value(value)};\n"
        for key, value in entries.items()
    )


def _value(value):
    return f"({' '.join(map(_value, value))})" if isinstance(value, list | np.ndarray) else str(value)


def _run(folder, program, *arguments):
    log = folder / f"log.{program}"
    with log.open("a") as file:
        subprocess.run([program, "-case", folder, *arguments], stdout=file, stderr=subprocess.STDOUT, check=True)
    return log.read_text()
