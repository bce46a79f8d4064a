"""Our FFR against 3D flow: python -m Testing.benchmarks.flow3d FOLDER

OpenFOAM must be on PATH, with its environment set. Finished solves in FOLDER are reused, so empty it once the model
or the export has changed.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from Testing.benchmarks.flow3d.cases import CASES, LESION_MM, REFINED, UNRESOLVED, Tube, solved
from Testing.benchmarks.stenoses import DEMAND_ML_S
from Testing.stenoses import navier_stokes_cases

FINER = 1.5


def ends_of(tree):
    """For each main artery, the last node at which FFR is read, and its outlet."""
    for artery, path in tree.main_paths.items():
        yield artery, "last read", path[tree.read[path]][-1]
        yield artery, "outlet", path[-1]


def describe(case, flow):
    print(
        f"{case.name}: {flow['cells']:,} cells, {flow['mesh_check']}, {flow['iterations']} iterations; the outlets' "
        f"FFR is within {flow['mismatch']:.4f} of resistance × flow, and swings by {flow['swing']:.4f}"
    )


def check_tubes(out):
    """Poiseuille's drop, and the finite-element one for a lesion, each at the flow that OpenFOAM found."""
    excess_mmhg = next(drop for *shape, drop in navier_stokes_cases() if shape == [3, [(0, LESION_MM, 0.42)]])
    for tube in (Tube(3), Tube(3, 0.42)):
        tree, flow = solved(tube, out)
        (ml_s,), blood = flow["flow_ml_s"], tree.conditions
        drop_pa = 8 * blood["viscosity_pa_s"] * tree.depth_mm[-1] * ml_s * 1e3 / (np.pi * (tube.diameter_mm / 2) ** 4)
        drop_pa += excess_mmhg(ml_s) * 133.322 if tube.stenosis else 0
        true = flow["ffr"][0] - drop_pa / blood["aortic_pressure_pa"]
        describe(tube, flow)
        print(f"  at a demand of {DEMAND_ML_S} mL/s: 3D {flow['ffr'][-1]:.3f}, ideal tube {true:.3f}")


def check_mesh(out):
    (tree, coarse), (_, fine) = solved(REFINED, out), solved(REFINED, out, FINER)
    describe(REFINED, fine)
    for artery, end, node in ends_of(tree):
        print(f"  {artery}, {end}: {fine['ffr'][node]:.3f}, from {coarse['ffr'][node]:.3f} on the usual mesh")


def compare(case, out):
    """Yields each of our FFRs less the 3D one, with what it is."""
    tree, flow = solved(case, out)
    describe(case, flow)
    for artery, end, node in ends_of(tree):
        ours, sped_up, true = tree.ffr[node], tree.ffr_with_speed_up[node], flow["ffr"][node]
        print(f"  {artery}, {end}: 3D {true:.3f}, ours {ours:.3f}, with the speed-up {sped_up:.3f}", flush=True)
        yield end, ours - true
        yield f"{end}, with the speed-up", sped_up - true


if __name__ == "__main__":
    out, errors = Path(sys.argv[1]), defaultdict(list)
    check_tubes(out)
    for case in CASES:
        for what, error in compare(case, out):
            errors[what].append(error)
    for what, each in errors.items():
        print(f"{what}: {np.mean(each):+.3f} ± {np.std(each, ddof=1):.3f}, worst {max(each, key=abs):+.3f}")
    list(compare(UNRESOLVED, out))
    check_mesh(out)
