"""A guess stays a guess on its way into the scene, through it and out of it; and plaque stays out of the lumen."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.volumes.provenance import Provenance
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.slicer_module.harness import scene

GUESSED_RCA = {"LAD": "negative", "RCA": "indeterminate"}


def result():
    from CoronaryTopologyUI.scene.case import SceneCase

    return SceneCase.now().result


def decisions():
    return {artery: result().flow.prediction.territories[artery].decision for artery in GUESSED_RCA}


def guessed(heart, path):
    write_mask(replace(heart.masks["reference"], provenance=Provenance((tuple(heart.site),), True)), path)
    return path


def saved(segmentation, path):
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(path))
    assert storage.WriteData(segmentation)
    return read_mask(path)


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (scene.load_volume, "m.mha"),
        (scene.load_label_map, "m.nii.gz"),
        (scene.load_segmentation, "m.nrrd"),
        (scene.load_segmentation, "m.seg.nrrd"),
    ],
)
def test_slicers_own_readers_and_a_saved_scene_keep_it(user, heart, load, name, tmp_path):
    load(guessed(heart, tmp_path / name), "mended")
    user.pause()
    user.save_and_reopen(tmp_path / "case.mrb")
    (tmp_path / name).unlink()
    user.evaluate()
    assert decisions() == GUESSED_RCA
    assert sum("unfit for patients" in each for each in result().warnings) == 1


def test_open_keeps_it_and_it_follows_a_transform(user, heart, tmp_path):
    from CoronaryTopologyUI.scene.case import SceneCase

    user.press_and_pick(user.panel.inputs.rows["prediction"].open, guessed(heart, tmp_path / "m.nii.gz"))
    user.evaluate()
    assert decisions() == GUESSED_RCA
    opened = SceneCase.now().inputs["prediction"]
    assert saved(opened.node, tmp_path / "again.seg.nrrd").provenance == read_mask(tmp_path / "m.nii.gz").provenance
    frame = replace(opened, node=scene.load_label_map(heart.reference, "frame"), part="")
    scene.put_under(scene.rigid(0, (10, 20, 30)), opened.node)
    (moved,) = opened.packed(frame).values.provenance.guessed_ras_mm
    assert moved == pytest.approx(np.add(heart.site, (10, 20, 30)), abs=0.01)


def test_a_segment_that_is_saved_after_a_mend_has_the_guess_until_it_is_undone(user, heart, tmp_path):
    treating = user.results.treating
    user.evaluate(prediction=(node := scene.load_segmentation(heart.cut, "cut")))
    user.press(user.results.correcting.mend_all)
    user.press(treating.apply)
    (place,) = saved(node, tmp_path / "mended.seg.nrrd").provenance.guessed_ras_mm
    assert np.linalg.norm(place - heart.site) < 3
    user.press(user.panel.evaluating.undo)
    assert not saved(node, tmp_path / "undone.seg.nrrd").provenance


@pytest.mark.parametrize("lumen", ["Lumen", "Segment_1"])
def test_plaque_is_merged_into_no_artery(user, heart, lumen):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "coronaries")
    for name, path in {lumen: heart.narrowed, "Coronary wall": heart.reference}.items():
        scene.paint(node, name, mask := scene.load_label_map(path, name))
        slicer.mrmlScene.RemoveNode(mask)
    user.pause()
    parts = user.panel.inputs.rows["prediction"].part.box
    assert parts.currentText == lumen
    user.choose(parts, user.options(parts)[0])
    user.evaluate()
    assert [each.territory for each in result().flow.prediction.lesions] == ["RCA"]
    assert any("Left out: Coronary wall" in each for each in result().warnings)
