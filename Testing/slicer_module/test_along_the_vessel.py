import numpy as np
import pytest
import slicer
import vtk

from Testing.slicer_module.harness import scene


def on_axis(volume):
    array = slicer.util.arrayFromVolume(volume)
    return array[:, array.shape[1] // 2, array.shape[2] // 2]


def test_a_finding_is_shown_on_the_straightened_cta_and_the_slices_follow_its_cross_section(user, heart):
    cta, prediction = scene.load_volume(heart.cta, "CTA"), scene.load_label_map(heart.cut, "cut")
    scene.put_under(moved := scene.rigid(30, (5, -8, 3)), cta, prediction)
    user.pause()
    user.evaluate(prediction=prediction)
    user.click_finding(0)
    ct, outline = scene.named("Straightened RCA"), scene.named("Outline")
    across = slicer.mrmlScene.GetSingletonNode("CoronaryAcross", "vtkMRMLSliceNode")

    rca = next(vessel for vessel in heart.phantom.vessels if vessel.name == "RCA").points_ras_mm
    arc_mm = np.linalg.norm(np.diff(rca, axis=0), axis=1).cumsum()
    gap_mm = across.GetSliceOffset()
    assert gap_mm == pytest.approx(arc_mm[np.linalg.norm(rca[1:] - heart.site, axis=1).argmin()], abs=6)
    along_mm = ct.GetSpacing()[2] * np.arange(len(on_axis(ct)))
    near = np.abs(along_mm - gap_mm) < 20
    assert on_axis(ct)[near].min() > 200  # the lumen goes on where the mask does not
    assert np.ptp(along_mm[near & (on_axis(outline) == 0)]) == pytest.approx(6, abs=1.5)

    across.SetSliceOffset(gap_mm - 20)
    centre = (np.linalg.inv(moved) @ [*scene.view_centres()[0], 1])[:3]
    assert np.linalg.norm(rca - centre, axis=1).min() < 1
    assert np.linalg.norm(centre - heart.site) == pytest.approx(20, abs=4)

    user.panel.navigating.spin.value = 90
    ct.GetIJKToRASDirectionMatrix(turn := vtk.vtkMatrix4x4())
    assert np.allclose(slicer.util.arrayFromVTKMatrix(turn)[:3, :3], [[0, 0, -1], [0, 1, 0], [1, 0, 0]])

    slicer.mrmlScene.RemoveNode(cta)
    user.pause()
    assert set(on_axis(scene.named("Straightened RCA"))[near]) >= {-250, 250}  # the mask stands in for it
    slicer.mrmlScene.RemoveNode(prediction)
    user.pause()
    assert scene.named("Straightened RCA") is None
