"""Our speed and memory beside the peers', in one run on one core: make benchmark

In memory, everyone starts from dense uint8 arrays, and our time includes finding their foreground. Times are
CPU seconds. A peer is slow, and is timed once. Ours is the median of three runs, or of as many as an argument says.
"""

import os
import sys
import time
import tracemalloc
import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import nibabel
import numpy as np
import SimpleITK as sitk

from CoronaryTopologyLib import Mask, evaluate
from CoronaryTopologyLib.metrics.distance import BorderDistances
from CoronaryTopologyLib.metrics.overlap import Confusion, dice
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.topology.shape import Shape
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.benchmarks import peers
from Testing.benchmarks.processes import compile_library, whole_process
from Testing.shared_data import DATA, imagecas_path

REPEATS = int(sys.argv[1]) if __name__ == "__main__" and sys.argv[1:] else 3


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def best_time(work):
    return min(timed(work)[1] for _ in range(REPEATS))


def usual_time(work):
    return np.median([timed(work)[1] for _ in range(REPEATS)])


def peak_mb(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def our_three_scores(prediction, reference):
    distances = BorderDistances.of(Shape(prediction), Shape(reference))
    return dice(Confusion.of(prediction, reference)), distances.hd95_mm, distances.assd_pooled_mm


def show(work, ours_s, peer, peer_s, target, extra=""):
    print(
        f"  {work}: {ours_s:.2f} s; {peer} {peer_s:.2f} s; {peer_s / ours_s:.1f} times as fast (target {target}){extra}"
    )


def compare(title, paths, folder):
    print(title, flush=True)
    (prediction, _), (reference, affine) = map(peers.load, paths)
    spacing = nibabel.affines.voxel_sizes(affine).tolist()
    images = [sitk.GetImageFromArray(array.T) for array in (prediction, reference)]
    for image in images:
        image.SetSpacing(spacing)

    def masks():
        return [Mask.from_array(array, affine) for array in (prediction, reference)]

    scores, monai_s = timed(lambda: peers.monai_scores(prediction, reference, spacing))
    np.testing.assert_allclose(our_three_scores(*masks()), scores, atol=1e-5)
    show("everything, in memory", usual_time(lambda: evaluate(*masks())), "MONAI's three", monai_s, 15)
    _, mikan_s = timed(lambda: peers.mikan_scores(*images))
    show("Dice, HD95, ASSD, in memory", usual_time(lambda: our_three_scores(*masks())), "mikan-rs", mikan_s, 5)
    command = "-m", "CoronaryTopologyLib", "evaluate", paths[0], "--reference", paths[1], "--out", folder
    ours_s, ours_mb = np.median([whole_process(*command, "--no-report", repeats=1) for _ in range(REPEATS)], axis=0)
    monai_s, monai_mb = whole_process("-m", peers.__name__, *paths, repeats=1)
    show("the whole process", ours_s, "MONAI", monai_s, 9, f"; {ours_mb:.0f} MB against {monai_mb:.0f} (target 300)")
    report_s, report_mb = whole_process(*command, repeats=1)
    print(f"  with the report: {report_s:.2f} s, {report_s / ours_s:.1f} times as long; {report_mb:.0f} MB", flush=True)


def eroded_pair(reference):
    """The prediction lacks the half of the surface that faces up."""
    voxels = reference.voxels
    return replace(reference, voxels=voxels[voxels.contains(voxels.keys + 1)]), reference


def on_grid(mask, shape):
    return replace(mask, stored=Grid(shape, mask.grid.affine))


def scaling():
    base = make_phantom(0, spacing_mm=0.4).mask
    side = base.grid.shape
    copies = VoxelSet.of(np.concatenate([base.voxels.indices + np.array([0, 0, n * side[2]]) for n in range(10)]))
    larger = {
        "ten times the voxels, finer": make_phantom(0, spacing_mm=0.4 / 10 ** (1 / 3)).mask,
        "ten times the voxels, empty": on_grid(base, (*side[:2], 10 * side[2])),
        "ten times the vessel": replace(on_grid(base, (*side[:2], 10 * side[2])), voxels=copies),
    }

    def cost(reference):
        arrays = [mask.to_array() for mask in eroded_pair(reference)]

        def work():
            return evaluate(*(Mask.from_array(array, reference.grid.affine) for array in arrays))

        return np.array([best_time(work), peak_mb(work)])

    print("Growth from a phantom at 0.4 mm (target: at most 10)")
    base_cost = cost(base)
    for what, reference in larger.items():
        time_ratio, memory_ratio = cost(reference) / base_cost
        print(f"  {what}: {time_ratio:.2f} times the time, {memory_ratio:.2f} times the memory", flush=True)


def noise_scaling():
    def seconds(side):
        array = np.random.default_rng(0).random((side,) * 3) < 0.5
        return best_time(lambda: evaluate(Mask.from_array(array, np.diag([0.4, 0.4, 0.4, 1]))))

    print(f"  eight times the voxels of 50% noise: {seconds(80) / seconds(40):.2f} times the time")


def main():
    warnings.simplefilter("ignore", FutureWarning)
    compile_library()
    for peer in ("mikan", "monai.metrics"):  # so that no time in memory holds an import
        import_module(peer)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for case in (1, 2) if DATA.is_dir() else ():
            compare(f"ImageCAS {case} against `rough`", [imagecas_path(case, "rough"), imagecas_path(case)], folder)
        paths = [folder / "prediction.nii.gz", folder / "reference.nii.gz"]
        phantom = on_grid(make_phantom(0, spacing_mm=(0.35, 0.35, 0.5)).mask, (512, 512, 275))
        for mask, path in zip(eroded_pair(phantom), paths, strict=True):
            write_mask(mask, path)
        compare("A phantom on 512×512×275", paths, folder)
    scaling()
    noise_scaling()


if __name__ == "__main__":
    main()
