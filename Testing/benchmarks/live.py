"""Renewing after a stroke, with a CTA and the straightened view open, beside an earlier release.

    python -m Testing.benchmarks.live RELEASE

RELEASE is a checkout of version 0.2.0. Both run in the tests' stand-in for Slicer, one after the other, on the phantom
example. A time is the CPU time of Slicer's process and its children, from the stroke until all is redrawn.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

REPEATS = 5
BULGE_MM = 0.7


def processes():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cost(work):
    """CPU seconds in all, those of Slicer's own process, and seconds on the clock."""

    def now():
        return sum(sum(each.cpu_times()[:4]) for each in processes()), time.process_time(), time.perf_counter()

    before = now()
    work()
    return [end - start for start, end in zip(before, now(), strict=True)]


def stroke(prediction, centre_ras_mm, radius_mm):
    """Adds a ball to the segment, as the paint effect does."""
    import numpy as np
    import slicer
    from vtk.util.numpy_support import numpy_to_vtk

    (segment,) = prediction.GetSegmentation().GetSegmentIDs()
    brush, matrix = slicer.vtkOrientedImageData(), slicer.util.vtkMatrixFromArray(np.eye(4))
    prediction.GetBinaryLabelmapInternalRepresentation(segment).GetImageToWorldMatrix(matrix)
    affine = slicer.util.arrayFromVTKMatrix(matrix)
    centre = np.rint(np.linalg.solve(affine, [*centre_ras_mm, 1])[:3]).astype(int)
    offsets = np.indices((21, 21, 21)).reshape(3, -1, order="F").T - 10
    ball = np.linalg.norm(offsets @ affine[:3, :3].T, axis=1) < radius_mm
    brush.SetImageToWorldMatrix(matrix)
    brush.SetExtent(np.column_stack([centre - 10, centre + 10]).ravel().tolist())
    brush.GetPointData().SetScalars(numpy_to_vtk(ball.astype(np.uint8), True))
    logic = slicer.modules.segmentations.logic()
    assert logic.SetBinaryLabelmapToSegment(brush, prediction, segment, logic.MODE_MERGE_MAX)


def renewals(module):
    from CoronaryTopologyUI.scene.case import SceneCase
    from CoronaryTopologyUI.worker import Worker

    from Testing.slicer_module.harness.user import User

    def settle():
        user.wait()
        user.pause()
        if in_the_worker := getattr(user.panel.straightening, "work", None):  # as 0.2.0 straightens
            user.wait_until(lambda: not in_the_worker.renewing)

    user = User(module, live=True)
    user.press(user.panel.phantom)
    user.press(user.panel.evaluating.evaluate)
    user.click_finding(0)
    settle()
    case, costs = SceneCase.now(), {}
    tree, prediction = case.result.centrelines.reference, case.inputs["prediction"].node
    user.module_widget.exit()  # to Segment Editor
    for artery in ("LAD", "RCA"):
        for node in tree.main_paths[artery][-20::-25][:REPEATS]:
            stroke(prediction, tree.points_ras_mm[node], tree.radius_mm[node] + BULGE_MM)
            spent = cost(lambda: (user.wait_until(lambda: user.panel.logic.work.renewing), settle()))
            costs.setdefault(artery, []).append(spent)
    user.module_widget.enter()
    renewed = SceneCase.now().stored.json
    Worker.stop_shared()
    user.press(user.panel.evaluating.evaluate)
    Worker.stop_shared()
    return {"costs": costs, "same": SceneCase.now().stored.json == renewed}


def measured(checkout):
    """In a process of its own, on that checkout's module, library and stand-in."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", __file__, "--measure"]
    return json.loads(subprocess.check_output(command, cwd=checkout, env=environment, text=True).splitlines()[-1])


def main(release):
    before, now = measured(Path(release).resolve()), measured(Path(__file__).resolve().parents[2])
    for artery, costs in now["costs"].items():
        (cpu_s, own_s, _), before_s = (
            map(median, zip(*costs, strict=True)),
            median(e[0] for e in before["costs"][artery]),
        )
        print(
            f"Renewing after a stroke on the {artery}: {cpu_s:.2f} CPU-seconds, {own_s:.2f} of them in Slicer's "
            f"process; {cpu_s / before_s:.2f} times the release's {before_s:.2f} (target 1.5)"
        )
    print(f"The same result.json as a new worker's: {now['same']}")


if __name__ == "__main__" and sys.argv[1] == "--measure":
    from Testing.slicer_module.harness import application

    with TemporaryDirectory() as home:
        application.start(Path(home))
        print(json.dumps(renewals(application.load_module())))
elif __name__ == "__main__":
    main(*sys.argv[1:])
