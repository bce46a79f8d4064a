"""Our FFR against 3D flow: python -m Testing.benchmarks.flow3d FOLDER [checks]

A solve that FOLDER lacks needs OpenFOAM on PATH, with its environment set. Those that it holds are compared with
today's model in seconds. `checks` tests the 3D flow itself instead, on tubes and on a finer mesh.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.flow.network import AORTIC_PRESSURE, poiseuille_resistance
from CoronaryTopologyLib.settings import SMALLEST_READ_MM
from Testing.benchmarks.flow3d.cases import DEVELOPED_ON, HELD_OUT, LESION_MM, REFINED, Tube, solved
from Testing.benchmarks.flow3d.lumped import lumped_ffr
from Testing.stenoses import AORTIC_MMHG, navier_stokes_cases

FINER = 1.5


def describe(case, flow):
    print(
        f"{case.name}: {flow['cells']:,} cells, {flow['mesh_check']}, {flow['iterations']} iterations; the outlets' "
        f"FFR is within {flow['mismatch']:.4f} of resistance × flow, and swings by {flow['swing']:.4f}"
    )


def check_tubes(out):
    """Poiseuille's drop, and the finite-element one for a lesion, each at the flow that OpenFOAM found."""
    excess_mmhg = next(drop for *shape, drop in navier_stokes_cases() if shape == [3, [(0, LESION_MM, 0.42)]])
    for tube in (Tube(3), Tube(3, 0.42)):
        flow = solved(tube, out)[1]
        (ml_s,), length_mm = flow["flow_ml_s"], np.linalg.norm(np.ptp(flow["points_ras_mm"], axis=0))
        drop = poiseuille_resistance(length_mm, tube.diameter_mm / 2) * ml_s / AORTIC_PRESSURE
        drop += excess_mmhg(ml_s) / AORTIC_MMHG if tube.stenosis else 0
        describe(tube, flow)
        print(f"  3D {flow['ffr'][-1]:.3f}, ideal tube {flow['ffr'][0] - drop:.3f}")


def check_mesh(out):
    coarse, fine = (solved(REFINED, out, fineness)[1] for fineness in (1, FINER))
    describe(REFINED, fine)
    for artery in fine["main_paths"]:
        ends = (each["ffr"][each["main_paths"][artery][-1]] for each in (fine, coarse))
        print("  {}: {:.3f}, from {:.3f} on the usual mesh".format(artery, *ends))


def compare(case, out):
    """Yields our FFR less the 3D one for each main artery: at the last node where FFR is read, and at its outlet."""
    mask, flow = solved(case, out)
    describe(case, flow)
    anatomy = TracedMask(mask).anatomy(case.settings)
    nodes, ffr = lumped_ffr(anatomy, flow["ostium"], flow["outlets"])
    nearest = KDTree(anatomy.tree.vessels.points_ras_mm[nodes]).query(flow["points_ras_mm"])[1]
    read = 2 * anatomy.taper.healthy_radius_mm[nodes[nearest]] >= SMALLEST_READ_MM["physiological"]
    for artery, path in flow["main_paths"].items():
        for end, point in (("last read", np.array(path)[read[path]][-1]), ("outlet", path[-1])):
            ours, true = ffr[nearest[point]], flow["ffr"][point]
            print(f"  {artery}, {end}: 3D {true:.3f}, ours {ours:.3f}", flush=True)
            yield end, ours - true


def compare_all(out):
    errors = defaultdict(list)
    for group, cases in (("developed on", DEVELOPED_ON), ("held out", HELD_OUT)):
        for case in cases:
            for end, error in compare(case, out):
                errors[f"{group}, {end}"].append(error)
    for what, each in errors.items():
        print(f"{what}: {np.mean(each):+.3f} ± {np.std(each, ddof=1):.3f}, worst {max(each, key=abs):+.3f}")


if __name__ == "__main__":
    for step in (check_tubes, check_mesh) if sys.argv[2:] == ["checks"] else (compare_all,):
        step(Path(sys.argv[1]))
