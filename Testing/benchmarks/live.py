"""Renewing after a stroke beside the first release's Evaluate, and memory over twenty cases, on ImageCAS 1.

    python -m Testing.benchmarks.live FIRST_RELEASE

FIRST_RELEASE is a checkout of version 0.1.0. Both run in the tests' stand-in for Slicer, one after the other. A time
is the CPU time of Slicer's process and its children, from the click or the stroke until the result is shown.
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

REPEATS, CASES = 5, 20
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


def opened(user):
    from Testing.shared_data import imagecas_path
    from Testing.slicer_module.harness import scene

    prediction = scene.load_segmentation(imagecas_path(1, "cut-rca"), "prediction")
    user.evaluate(prediction=prediction, reference=scene.load_label_map(imagecas_path(1), "reference"))
    return prediction


def first_release(module):
    from Testing.slicer_module.harness.user import User

    opened(user := User(module))
    return [cost(user.evaluate) for _ in range(REPEATS)]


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


def today(module):
    import slicer
    from CoronaryTopologyUI.scene.case import SceneCase
    from CoronaryTopologyUI.worker import Worker

    from Testing.slicer_module.harness import tasks
    from Testing.slicer_module.harness.user import User

    prediction = opened(user := User(module, live=True))
    tree, costs = SceneCase.now().result.centrelines.reference, {}
    user.module_widget.exit()  # to Segment Editor
    for artery in ("LAD", "RCA"):
        for node in tree.main_paths[artery][-20::-25][:REPEATS]:
            stroke(prediction, tree.points_ras_mm[node], tree.radius_mm[node] + BULGE_MM)
            spent = cost(lambda: (user.wait_until(lambda: user.panel.logic.work.renewing), user.wait()))
            costs.setdefault(artery, []).append(spent)
    user.module_widget.enter()
    renewed = SceneCase.now().stored.json
    Worker.stop_shared()
    user.evaluate()
    same = SceneCase.now().stored.json == renewed

    memory_mb = []
    for _ in range(CASES):
        slicer.mrmlScene.Clear()
        opened(user)
        slicer.mrmlScene.Clear()
        user.panel.logic.work.run("Waiting for the worker", tasks.idle)
        user.pause()
        memory_mb.append([each.memory_info().rss / 1e6 for each in (processes()[0], processes()[-1])])
    Worker.stop_shared()
    return {"costs": costs, "same": same, "memory_mb": memory_mb}


def measured(checkout, name):
    """In a process of its own, on that checkout's module, library and stand-in."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", __file__, "--measure", name]
    return json.loads(subprocess.check_output(command, cwd=checkout, env=environment, text=True).splitlines()[-1])


def main(first_checkout):
    before_s = median(each[0] for each in measured(Path(first_checkout).resolve(), "first_release"))
    now = measured(Path(__file__).resolve().parents[2], "today")
    print(f"The first release's Evaluate: {before_s:.2f} CPU-seconds")
    for artery, costs in now["costs"].items():
        cpu_s, own_s, clock_s = map(median, zip(*costs, strict=True))
        print(
            f"Renewing after a stroke on the {artery}: {cpu_s:.2f} CPU-seconds, {cpu_s / before_s:.2f} of that "
            f"(target 0.20); {own_s:.2f} of them in Slicer's process; {clock_s:.2f} s on the clock"
        )
    print(f"The same result.json as a new worker's: {now['same']}")
    for whose, mb in zip(("Slicer", "The worker"), zip(*now["memory_mb"], strict=True), strict=True):
        print(f"{whose} holds {mb[1]:.0f} MB after the second close, and {mb[-1]:.0f} MB after the twentieth")


if __name__ == "__main__" and sys.argv[1] == "--measure":
    from Testing.slicer_module.harness import application

    with TemporaryDirectory() as home:
        application.start(Path(home))
        print(json.dumps(globals()[sys.argv[2]](application.load_module())))
elif __name__ == "__main__":
    main(*sys.argv[1:])
