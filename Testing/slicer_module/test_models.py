import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import slicer
from safetensors.numpy import load_file, save_file

from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT, read_checkpoint_info
from Testing.segmentation.server import serving
from Testing.slicer_module.harness import scene, tasks
from Testing.slicer_module.harness.user import User


@pytest.fixture
def folder(tmp_path):
    """The phantom's weights under other metadata, in files whose names say nothing."""
    weights, info = load_file(PHANTOM_CHECKPOINT), read_checkpoint_info(PHANTOM_CHECKPOINT)
    runs = [("small", "cldice", 1), ("small", "soft-bcs", 1), ("small", "soft-bcs", 2), ("ct-fm", "soft-bcs", 2)]
    for number, (backbone, loss, seed) in enumerate(runs):
        path = tmp_path / "runs" / str(number) / "best.safetensors"
        path.parent.mkdir(parents=True)
        named = replace(info, backbone=backbone, loss=loss, seed=seed, trained_on=f"set {number}", phantom_only=False)
        save_file(weights, path, replace(named, window_size=64, overlap=0.1).to_metadata())
    return tmp_path


def test_selectors_list_the_remembered_folder_by_each_files_metadata(desktop, user, folder):
    (folder / "other.safetensors").write_text("not a checkpoint")
    user.press_and_pick(user.panel.segmenting.browse, folder)
    later = User(desktop.module)
    section = later.panel.segmenting
    backbone, loss, seed = (each.box for each in section.selectors)
    assert later.options(backbone) == ["small", "ct-fm", "Demonstration model"]
    assert later.options(loss) == ["cldice", "soft-bcs"]
    assert "other.safetensors is damaged" in section.warning.text
    later.choose(loss, "soft-bcs")
    assert later.options(seed) == ["seed 1", "seed 2"]
    later.choose(seed, "seed 2")
    assert section.origin.text == "Trained on set 2."
    later.choose(backbone, "ct-fm")
    assert (later.options(loss), section.origin.text) == (["soft-bcs"], "Trained on set 3.")
    later.leave()


def test_two_files_of_one_run_can_be_told_apart(user, folder):
    shutil.copy(folder / "runs/0/best.safetensors", folder / "runs/0/last.safetensors")
    user.press_and_pick(user.panel.segmenting.browse, folder)
    seeds = user.options(user.panel.segmenting.selectors[2].box)
    assert seeds == ["seed 1 (0/best.safetensors)", "seed 1 (0/last.safetensors)"]


def test_the_phantom_checkpoint_warns_on_any_other_cta(user, heart, folder):
    section = user.panel.segmenting
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "patient").GetName())
    assert user.sees(section.warning)
    assert "unfit for patients" in section.warning.text
    user.press_and_pick(section.browse, folder)
    assert not user.sees(section.warning)


def test_two_losses_become_two_segments_and_two_columns(user, heart, folder):
    cta, reference = scene.load_volume(heart.cta, "CTA"), scene.load_label_map(heart.reference, "reference")
    transform = scene.put_under(scene.rigid(20, (5, 6, 7)), cta, reference)
    section = user.panel.segmenting
    user.choose(user.panel.inputs.cta, "CTA")
    user.press_and_pick(section.browse, folder)
    for loss in ("cldice", "soft-bcs"):
        user.choose(section.selectors[1].box, loss)
        user.press(section.segment)
        assert user.status == f"Added the segment small {loss} seed 1."
        user.evaluate(reference=reference)

    output = scene.named("CTA coronaries")
    assert output.GetParentTransformNode() is transform
    ids = output.GetSegmentation().GetSegmentIDs()
    assert [output.GetDisplayNode().GetSegmentVisibility(each) for each in ids] == [False, True]
    first, second = (slicer.util.arrayFromSegmentBinaryLabelmap(output, each, cta) > 0 for each in ids)
    assert np.array_equal(first, second)  # the same weights, and neither run took voxels from the other
    truth = slicer.util.arrayFromVolume(reference) > 0
    dice = 2 * np.sum(first & truth) / (first.sum() + truth.sum())
    assert dice > 0.6
    shown = {column.replace("\n", " "): float(text) for column, text in user.read(user.results.metrics)["Dice"].items()}
    assert shown == pytest.approx({"small cldice seed 1": dice, "small soft-bcs seed 1": dice}, abs=1e-3)

    user.choose(user.panel.inputs.rows["prediction"].part.box, "small cldice seed 1")
    assert user.results.tabs.isTabEnabled(1)  # Read, which needs a result; the tab itself is the user's to turn
    assert not user.out_of_date


def test_a_mask_given_as_the_cta_is_refused(user, heart):
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.reference, "labels").GetName())
    user.press(user.panel.segmenting.segment)
    assert user.status.startswith("labels has only a few distinct values")


def test_one_button_fetches_cas_net_checks_it_and_segments(user, heart, tmp_path, monkeypatch):
    section = user.panel.segmenting
    assert user.sees(section.where_from)
    assert all(each in section.where_from.text for each in ("1.6 GB", "CC BY 4.0", "Bransby"))
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    with serving(PHANTOM_CHECKPOINT.read_bytes(), tmp_path / "cache", monkeypatch) as record:
        user.press(section.cas_net)  # the worker expects the published checksum
        assert ("wrong checksum" in user.status, list((tmp_path / "cache").iterdir())) == (True, [])
        monkeypatch.setattr("CoronaryTopologyUI.child.tasks.segment", tasks.segment_expecting_the_phantom)
        user.press(section.cas_net)
    assert len(record.asked) == 2
    assert user.status.startswith("Added the segment CAS-Net.")
    assert "fast mode" in user.status
    assert user.panel.evaluating.evaluate.button.enabled


def test_cas_net_is_listed_with_its_licence_and_a_models_labels_become_segments(user, heart, tmp_path, monkeypatch):
    section = user.panel.segmenting
    with zipfile.ZipFile(tmp_path / "pretrained_weights.zip", "w") as archive:
        archive.writestr("pretrained_weights/cas_net.pt", "never loaded")
    user.choose(user.panel.inputs.cta, (cta := scene.load_volume(heart.cta, "CTA")).GetName())
    user.press_and_pick(section.browse, tmp_path)
    assert user.options(section.selectors[0].box) == ["CAS-Net", "Demonstration model"]
    assert "CC BY 4.0" in section.origin.text

    monkeypatch.setattr("CoronaryTopologyUI.child.tasks.segment", tasks.two_labels)
    user.press(section.segment)
    row, node = user.panel.inputs.rows["prediction"], scene.named("CTA CAS-Net ImageCAS-X")
    assert (row.node.currentNode(), row.part.box.currentText) == (node, "coronary_arteries")
    ids = node.GetSegmentation().GetSegmentIDs()
    together = sum(slicer.util.arrayFromSegmentBinaryLabelmap(node, each, cta) > 0 for each in ids)
    assert np.array_equal(together, slicer.util.arrayFromVolume(cta) > 300)
