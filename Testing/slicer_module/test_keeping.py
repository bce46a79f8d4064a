import json
import shutil
from zipfile import ZipFile

import numpy as np
import pytest
import slicer
import vtk

from CoronaryTopologyLib import read_mask
from Testing.cases import assert_same
from Testing.outputs.kills import visible
from Testing.shared_data import ROOT
from Testing.slicer_module.harness import scene

NUMBERS = ("metrics", "junctions", "breaks", "flow", "settings", "centrelines")


def test_a_saved_scene_reopens_with_inputs_settings_and_results(user, heart, tmp_path):
    name = '<b>病例 é" & =1+1'
    prediction, reference = scene.load_segmentation(heart.cut, name), scene.load_label_map(heart.reference, "reference")
    scene.put_under(scene.rigid(20, (1, 2, 3)), prediction, reference)
    user.choose(user.panel.advanced.choices["flow_model"].box, "physiological")
    user.evaluate(prediction=prediction, reference=reference)
    scene.named("Coronary ostia and names").SetNthControlPointPosition(0, heart.phantom.vessels[0].points_ras_mm[16])
    user.evaluate()
    user.toggle(user.results.switches.boxes["preserved"])
    user.press(user.results.details.plot)

    def shown():
        return (
            user.findings,
            user.results.headline.text,
            user.read(user.results.metrics),
            user.read(user.results.details.flow),
        )

    before, gap = shown(), scene.world_points(scene.named("Coronary breaks"))
    user.save_and_reopen(tmp_path / "case.mrb")
    assert shown() == before
    assert not user.out_of_date
    assert user.panel.inputs.rows["prediction"].node.currentNode().GetName() == name
    assert user.panel.advanced.choices["flow_model"].box.currentText == "physiological"
    assert user.results.correcting.reset.button.enabled
    assert not scene.named("Coronary preserved junctions").GetDisplayVisibility()
    assert np.allclose(scene.world_points(scene.named("Coronary breaks")), gap)
    colours = scene.named("Coronary: Centreline by FFR").GetDisplayNode().GetColorNode().GetColorTransferFunction()
    assert colours.GetColor(0.7)[0] > colours.GetColor(0.95)[0]  # redder where it is positive
    user.evaluate()
    assert shown() == before


def test_reopening_leaves_the_views_where_they_were(user, heart, tmp_path):
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    slicer.modules.markups.logic().JumpSlicesToLocation(*heart.site, True)
    centres = scene.view_centres()
    user.save_and_reopen(tmp_path / "case.mrb")
    assert user.panel.inputs.cta.currentNode() is scene.named("CTA")
    assert np.allclose(scene.view_centres(), centres, atol=0.01)


def test_results_saved_out_of_date_reopen_out_of_date(user, heart, tmp_path):
    user.evaluate(prediction=(node := scene.load_label_map(heart.reference, "tree")))
    scene.erase_ball(node, heart.site, 3)
    user.save_and_reopen(tmp_path / "case.mrb")
    assert user.out_of_date


def test_a_scene_of_format_1_opens_even_on_top_of_another_case(user, heart):
    """The file holds the `heart` fixture's cut tree and reference, evaluated with δ = 2. Never save it again."""
    user.evaluate(prediction=scene.load_segmentation(heart.narrowed, "earlier case"))
    assert slicer.mrmlScene.ReadFromMRB(str(ROOT / "Testing" / "stored" / "scene-format-1.mrb"), False)
    assert not user.out_of_date
    assert user.lists_first("Gap", "RCA")
    assert user.read(user.results.metrics)["β0"] == {"cut": "3"}
    assert user.panel.advanced.numbers["delta"].value == 2
    assert np.linalg.norm(scene.world_points(scene.named("Coronary breaks")) - heart.site) < 6
    assert scene.named("Coronary lesions") is None
    user.click_finding(0)
    assert scene.named("Straightened RCA")


def test_a_scene_of_format_2_opens_with_its_own_settings(user, heart):
    """The file holds the `heart` fixture's cut tree, with a guessed width at its gap. Never save it again."""
    from CoronaryTopologyUI.scene.case import SceneCase

    assert slicer.mrmlScene.ReadFromMRB(str(ROOT / "Testing" / "stored" / "scene-format-2.mrb"))
    assert not user.out_of_date
    assert user.lists_first("Suspected gap", "RCA")
    assert np.linalg.norm(SceneCase.now().settings.guessed_ras_mm[0] - heart.site) < 6
    scene.load_volume(heart.cta, "CTA")
    assert user.out_of_date


def test_a_scene_of_format_3_opens_with_all_that_was_settled(user, heart):
    """The file holds the `heart` fixture's narrowed tree, measured, stented and pinned. Never save it again."""
    from CoronaryTopologyUI.scene.case import SceneCase

    assert slicer.mrmlScene.ReadFromMRB(str(ROOT / "Testing" / "stored" / "scene-format-3.mrb"))
    assert not user.out_of_date
    assert any("by the reader" in each for each in user.findings)
    assert np.linalg.norm(scene.world_points(scene.named("Pinned FFR")) - heart.site) < 3
    assert [each.diameter_mm for each in SceneCase.now().settings.lesions] == [1.2]
    user.press(user.panel.evaluating.undo)
    assert SceneCase.now().result.flow.stents == ()


def test_a_scene_of_a_newer_format_is_refused_and_left_alone(user, heart):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    node = slicer.mrmlScene.GetSingletonNode("CoronaryTopology", "vtkMRMLScriptedModuleNode")
    assert node.GetParameter("format") == "3"
    nodes = scene.node_ids()
    node.SetParameter("format", "4")
    user.pause()
    assert "saved by a newer CoronaryTopology" in user.panel.refusal.text
    assert not user.sees(user.panel.evaluating.evaluate.button)
    assert scene.node_ids() == nodes
    slicer.mrmlScene.Clear()
    user.pause()
    assert user.sees(user.panel.evaluating.evaluate.button)


def test_export_from_a_reopened_scene_writes_what_the_command_line_does(user, heart, command_line, tmp_path):
    folder, expected = command_line(heart.cut, "--reference", heart.reference, "--myocardium", heart.myocardium)
    paths = {"prediction": heart.cut, "reference": heart.reference, "myocardium": heart.myocardium}
    user.evaluate(**{role: scene.load_segmentation(path, role) for role, path in paths.items()})
    user.save_and_reopen(tmp_path / "case.mrb")
    (out := tmp_path / "résultat 1").mkdir()
    shutil.copy(ROOT / "Testing/stored/result-format-1.json", out / "result.json")
    (out / "svzerod-prediction.json").write_text("of an earlier export")
    user.press_and_pick(user.results.export, out)

    assert visible(out).keys() == {*visible(folder), "set-aside/1/svzerod-prediction.json"}
    exported = json.loads((out / "result.json").read_text())
    for key in NUMBERS:
        assert_same(exported[key], expected[key])
    for label in (2, 3, 4):
        ours, theirs = (read_mask(each / "territories.nii.gz", labels=[label]) for each in (out, folder))
        assert np.array_equal(ours.voxels.keys, theirs.voxels.keys)
        assert np.allclose(ours.stored.affine, theirs.stored.affine)


def test_an_export_replaces_neither_a_loaded_file_nor_an_edited_one(user, heart, tmp_path):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    user.press_and_pick(user.results.export, tmp_path)
    (tmp_path / "junctions.mrk.json").write_text("moved by hand")
    files = visible(tmp_path)
    user.press_and_pick(user.results.export, tmp_path)
    assert "junctions.mrk.json was edited" in user.status
    user.evaluate(prediction=scene.load_label_map(tmp_path / "branches.nii.gz", "branches"))
    user.press_and_pick(user.results.export, tmp_path)
    assert f"overwrite the input {tmp_path / 'branches.nii.gz'}" in user.status
    assert visible(tmp_path) == files


@pytest.mark.parametrize("way", ["opened", "copied for editing"])
def test_an_export_spares_the_file_of_a_mask_that_slicer_did_not_read(user, heart, tmp_path, way):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    user.press_and_pick(user.results.export, out := tmp_path / "Jane Roe")
    files, mask = visible(out), out / "branches.nii.gz"
    if way == "opened":
        user.press_and_pick(user.panel.inputs.rows["prediction"].open, mask)
    else:
        user.choose_masks(prediction=scene.load_label_map(mask, "branches"))
        user.panel.logic.with_editable_prediction(lambda: None)
        user.wait()
    user.evaluate()
    user.press_and_pick(user.results.export, out)
    assert f"overwrite the input {mask}" in user.status
    assert visible(out) == files
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "case.mrb"))
    with ZipFile(tmp_path / "case.mrb") as saved:
        assert not any(b"Roe" in saved.read(name) for name in saved.namelist() if name.endswith(".mrml"))


def test_exporting_where_nothing_can_be_written_is_explained(user, heart):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    user.press_and_pick(user.results.export, heart.cut / "below a file")
    assert user.status.startswith("Cannot write to")


def test_the_command_lines_exports_load_in_the_right_place(heart, command_line, tmp_path):
    reference, broken = (
        scene.load_label_map(heart.reference, "reference"),
        scene.load_label_map(heart.reference, "broken"),
    )
    forks = np.array(heart.phantom.junctions_ras_mm)
    scene.erase_ball(broken, forks[1], 5)
    storage = broken.GetStorageNode()
    storage.SetFileName(str(tmp_path / "broken.nrrd"))
    assert storage.WriteData(broken)
    folder, _ = command_line(tmp_path / "broken.nrrd", "--reference", heart.reference)

    slicer.modules.markups.logic().LoadMarkups(str(folder / "junctions.mrk.json"))
    lists = {node.GetName(): scene.world_points(node) for node in slicer.util.getNodesByClass("vtkMRMLMarkupsNode")}
    assert set(lists) == {"Preserved junctions", "Broken junctions"}
    assert np.linalg.norm(lists["Broken junctions"] - forks[1]) < 6
    assert all(np.linalg.norm(forks - point, axis=1).min() < 6 for point in lists["Preserved junctions"])

    model = slicer.modules.models.logic().AddModel(str(folder / "centreline.vtp"))
    to_ijk = vtk.vtkMatrix4x4()
    reference.GetRASToIJKMatrix(to_ijk)
    ijk = np.rint([to_ijk.MultiplyPoint([*point, 1])[:3] for point in slicer.util.arrayFromModelPoints(model)])
    assert slicer.util.arrayFromVolume(reference)[tuple(ijk.astype(int).T[::-1])].mean() > 0.97
    arrays = model.GetPolyData().GetPointData()
    assert {arrays.GetArrayName(n) for n in range(arrays.GetNumberOfArrays())} == {
        "radius_mm",
        "flow_ml_s",
        "ffr",
        "name",
    }
