"""The self-test behind "Reload and Test" and ctest: the phantom's cut tree, from the scene to the worker and back."""

import numpy as np
import slicer

from .logic import Logic
from .scene import nodes
from .scene.case import SceneCase
from .work import Work


def check_phantom() -> None:
    slicer.mrmlScene.Clear()
    logic = Logic(Work())
    for action in (logic.load_phantom, logic.evaluate):
        action()
        logic.work.wait()
    case = SceneCase.now()
    result = case.result
    assert result is not None
    predicted, reference = (_voxels_ras_mm(case, role) for role in ("prediction", "reference"))

    # The prediction is the reference less one ball, which parts the RCA and touches no junction.
    metrics, territories = result.metrics, result.flow.prediction.territories
    assert np.isclose(metrics.dice or 0, 2 * len(predicted) / (len(predicted) + len(reference))), metrics
    assert (metrics.bcs, metrics.betti0, metrics.betti0_reference) == (1, 3, 2), metrics
    assert [(each.kind, each.territory) for each in result.breaks] == [("gap", "RCA")], result.breaks
    assert territories["LAD"].status == "perfused", territories
    assert "unperfused" in territories["RCA"].status, territories

    ball_centre = (reference.sum(axis=0) - predicted.sum(axis=0)) / (len(reference) - len(predicted))
    marker = slicer.util.arrayFromMarkupsControlPoints(nodes.find("breaks"))[0]
    assert np.linalg.norm(marker - ball_centre) < 6, (marker, ball_centre)
    assert not case.changes, case.changes


def _voxels_ras_mm(case: SceneCase, role: str) -> np.ndarray:
    snapshot = case.inputs[role].packed().unpacked()
    return np.argwhere(snapshot.array) @ snapshot.affine[:3, :3].T + snapshot.affine[:3, 3]
