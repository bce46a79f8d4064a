import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import pytest
import torch

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation.inference import LoadedModel
from CoronaryTopologyLib.segmentation.models import describe_model, find_models
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.cases import run
from Testing.segmentation.nnunets import DATASET, copied, edited, predicted_by_nnunet, trained
from Testing.shared_data import ROOT
from Testing.training.cases import AFFINE, fork, save

# Not the training cases' spacing, and thinner than the window on no axis.
SCAN, SCAN_AFFINE = fork(9)[0][6:38, 6:34, 4:24], np.diag([-0.55, 0.6, 0.9, 1])
UNET = "dynamic_network_architectures.architectures.unet"


@pytest.fixture
def model(tmp_path):
    return copied(tmp_path)


def voxels(path):
    return np.asarray(nibabel.load(path).dataobj)


def rewrite(checkpoint, change):
    content = torch.load(checkpoint, weights_only=False)
    change(content)
    torch.save(content, checkpoint)


def assert_as_nnunet(model, tmp_path, folds, affine=SCAN_AFFINE, options=(), given=None):
    cta, ours, theirs = save(SCAN, tmp_path / "cta.nii.gz", affine), tmp_path / "a.nii.gz", tmp_path / "b.nii.gz"
    result = run("segment", cta, "--checkpoint", given or model, "--out", ours, *options)
    assert result.exit_code == 0, result.output
    probabilities = predicted_by_nnunet(model, cta, folds, theirs)
    assert 100 < np.count_nonzero(voxels(theirs)) < SCAN.size
    assert np.array_equal(voxels(ours), voxels(theirs))
    assert np.allclose(nibabel.load(ours).affine, affine)
    return result.output, probabilities


def test_the_ensemble_gives_nnunets_own_labels_and_probability(tmp_path):
    options = ("--probability", tmp_path / "p.nii.gz")
    output, probabilities = assert_as_nnunet(trained(), tmp_path, (0, 1), options=options)
    assert output.endswith(f"(nnU-Net {DATASET}, 3d_fullres, folds 0, 1; 2 labels).\n")
    assert not any(doubt in output for doubt in ("trained by", "thinner", "axial", "nnUNet_raw"))
    assert np.allclose(voxels(tmp_path / "p.nii.gz"), 1 - probabilities[0].T, atol=1e-6)


def test_one_fold_of_a_zip_on_a_sagittal_scan(tmp_path):
    archive = shutil.make_archive(
        tmp_path / "export", "zip", trained().parents[1], trained().relative_to(trained().parents[1])
    )
    output, _ = assert_as_nnunet(trained(), tmp_path, (1,), SCAN_AFFINE[[2, 0, 1, 3]], ("--fold", "1"), archive)
    assert "not stored as ordinary axial slices" in output


def test_a_residual_encoder_with_a_reader_that_reorients_and_transposed_plans(model, tmp_path):
    from nnunetv2.utilities.get_network_from_plans import get_network_from_plans

    with edited(model / "plans.json") as plans:
        plans |= {"image_reader_writer": "NibabelIOWithReorient"}
        plans |= {"transpose_forward": [1, 2, 0], "transpose_backward": [2, 0, 1]}
        layers = plans["configurations"]["3d_fullres"]["architecture"]
        layers["network_class_name"] = f"{UNET}.ResidualEncoderUNet"
        layers["arch_kwargs"]["n_blocks_per_stage"] = layers["arch_kwargs"].pop("n_conv_per_stage")
    torch.manual_seed(0)
    weights = get_network_from_plans(*layers.values(), 1, 3).state_dict()
    changes = {"network_weights": weights, "inference_allowed_mirroring_axes": None}
    rewrite(model / "fold_0" / "checkpoint_final.pth", lambda content: content.update(changes))
    assert_as_nnunet(model, tmp_path, (0,), SCAN_AFFINE[[2, 0, 1, 3]], given=model / "fold_0")
    assert set(np.unique(voxels(tmp_path / "a.nii.gz"))) == {0, 1, 2}

    run("segment", tmp_path / "cta.nii.gz", "--checkpoint", model / "fold_0", "--out", tmp_path / "a.seg.nrrd")
    assert read_label_map(tmp_path / "a.seg.nrrd").names == {1: "trunk", 2: "branches"}


@pytest.mark.filterwarnings("ignore:Detected old nnU-Net plans")
def test_plans_of_before_2024_and_overlapping_regions(model, tmp_path):
    with edited(model / "plans.json") as plans:
        own = plans["configurations"]["3d_fullres"]
        layers = own.pop("architecture")["arch_kwargs"]
        own |= {"UNet_class_name": "PlainConvUNet", "UNet_base_num_features": 4, "unet_max_num_features": 8}
        own |= {"n_conv_per_stage_encoder": [1] * 3, "n_conv_per_stage_decoder": [1] * 2, "num_pool_per_axis": [2] * 3}
        own |= {"pool_op_kernel_sizes": layers["strides"], "conv_kernel_sizes": layers["kernel_sizes"]}
    with edited(model / "dataset.json") as dataset:
        dataset |= {"labels": {"background": 0, "all": [1, 2, 3], "most": [2, 3], "few": 3}}
        dataset |= {"regions_class_order": [1, 2, 3]}
    rewrite(model / "fold_0" / "checkpoint_final.pth", lambda content: content.pop("inference_allowed_mirroring_axes"))
    cta, out = save(SCAN, tmp_path / "cta.nii.gz", SCAN_AFFINE), tmp_path / "theirs.nii.gz"
    predicted_by_nnunet(model, cta, (0,), out)
    found = LoadedModel(model, folds=["0"])(Image.from_array(SCAN, SCAN_AFFINE))
    assert found.names == {1: "all", 2: "most", 3: "few"}
    assert np.array_equal(found.to_stored_array(), voxels(out))


def test_progress_counts_every_pass_and_cancelling_leaves_no_thread_behind():
    model, threads, steps = LoadedModel(trained()), threading.active_count(), []

    def cancel(_, step):
        steps.append(step)
        if "window 2 " in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model(Image.from_array(fork(9)[0], AFFINE), cancel)
    # Windows of 24, 24 and 16 at half overlap cover 44, 40 and 30 in 3 × 3 × 3; eight mirrors; two folds.
    assert steps[1] == "Segmenting window 1 of 432"
    assert len(steps) == 3
    for thread in threading.enumerate()[threads:]:
        thread.join(5)
    assert threading.active_count() <= threads


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_with_another_pickled_object_is_refused_and_nothing_runs(model, tmp_path):
    rewrite(model / "fold_1" / "checkpoint_final.pth", lambda content: content.update(extra=Trap(tmp_path / "ran")))
    with pytest.raises(InputError, match=r"fold_1.*not safe to load"):
        LoadedModel(model)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "where",
    [
        "image_reader_writer",
        "label_manager",
        "configurations/3d_fullres/preprocessor_name",
        "configurations/3d_fullres/resampling_fn_probabilities",
        "configurations/3d_fullres/normalization_schemes/0",
        "configurations/3d_fullres/architecture/network_class_name",
        "configurations/3d_fullres/architecture/arch_kwargs/nonlin",
        "configurations/3d_fullres/architecture/arch_kwargs/dropout_op",
    ],
)
def test_a_plan_that_names_another_class_is_refused_and_nothing_runs(model, tmp_path, monkeypatch, where):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    with edited(model / "plans.json") as place:
        *way, key = where.split("/")
        for step in way:
            place = place[step]
        place[int(key) if key.isdigit() else key] = "trap.Net"
    with pytest.raises(InputError, match=r"'trap.Net'.*not on the allow-list"):
        LoadedModel(model)
    assert not (tmp_path / "ran").exists()


def test_the_configuration_that_the_checkpoint_names_is_the_one_checked(model):
    with edited(model / "plans.json") as plans:
        plans["configurations"]["other"] = {"inherits_from": "3d_fullres", "preprocessor_name": "Mine"}
    rewrite(
        model / "fold_0" / "checkpoint_final.pth", lambda content: content["init_args"].update(configuration="other")
    )
    with pytest.raises(InputError, match="'Mine'"):
        LoadedModel(model)


@pytest.mark.parametrize("name", ["../ran", "/tmp/ran", "a/../../ran", "..\\ran", "C:/ran"])
def test_a_zip_with_a_path_outside_its_folder_is_refused(tmp_path, name):
    archive = shutil.make_archive(tmp_path / "inner" / "model", "zip", trained())
    assert len(describe_model(archive).weights) == 2
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr(name, "")
    with pytest.raises(InputError, match="outside its own folder"):
        LoadedModel(archive)
    assert [path.name for path in tmp_path.rglob("*")] == ["inner", "model.zip"]


@pytest.mark.parametrize(
    ("own", "dataset", "cause"),
    [
        ({"patch_size": [24, 24]}, {}, "2D model"),
        ({"previous_stage": "3d_lowres"}, {}, "second stage of a cascade"),
        ({"next_stage": "3d_cascade_fullres"}, {}, "low-resolution stage"),
        ({}, {"channel_names": {"0": "CT", "1": "PET"}}, r"several channels \(CT, PET\)"),
        ({}, {"labels": {"background": 0, "vessel": 1}}, "changed network.*of another shape"),
        ({"patch_size": [4096] * 3}, {}, "patch size"),
        ({"spacing": [0, 1, 1]}, {}, "spacing"),
        ({"inherits_from": "3d_fullres"}, {}, "not as nnU-Net v2 writes it"),
        ({}, {"labels": None}, "not as nnU-Net v2 writes it"),
    ],
)
def test_a_model_of_another_kind_is_refused_as_what_it_is(model, own, dataset, cause):
    with edited(model / "plans.json") as plans, edited(model / "dataset.json") as facts:
        plans["configurations"]["3d_fullres"] |= own
        facts |= dataset
    with pytest.raises(InputError, match=cause):
        LoadedModel(model)


def test_a_trainer_is_ours_by_its_record_and_not_by_its_name(model):
    checkpoint = model / "fold_0" / "checkpoint_final.pth"
    rewrite(checkpoint, lambda content: content.update(trainer_name="nnUNetTrainerSkeletonRecall"))
    cta = Image.from_array(SCAN, SCAN_AFFINE)
    (note,) = LoadedModel(checkpoint, mirror=False)(cta).mask.notes
    assert "trained by nnUNetTrainerSkeletonRecall" in note
    shutil.copy(ROOT / "Testing/stored/0.2.0/nnunet/fine_tune.json", checkpoint.parent)
    assert LoadedModel(checkpoint, mirror=False)(cta).mask.notes == ()


def test_totalsegmentators_model_is_run_on_ras_without_mirroring_and_says_what_it_expects(model):
    in_ras = Image.from_array(SCAN[::-1], SCAN_AFFINE * [-1, 1, 1, 1])
    expected = LoadedModel(model / "fold_0", mirror=False)(in_ras).mask.to_array()
    with edited(model / "plans.json") as plans:
        plans["dataset_name"] = "Dataset509_coronary_arteries_cm_nativ_400subj_SKELETON"
    mask = LoadedModel(model / "fold_0")(Image.from_array(SCAN, SCAN_AFFINE)).mask
    assert expected.any()
    assert np.array_equal(mask.to_array(), expected)
    assert "cropped to 20 mm round the heart" in mask.notes[0]


def test_another_trainers_network_is_refused_and_its_name_alone_is_a_doubt(model):
    checkpoint = model / "fold_0" / "checkpoint_final.pth"
    rewrite(checkpoint, lambda content: content.update(trainer_name="MyTrainer"))
    notes = LoadedModel(checkpoint, mirror=False)(Image.from_array(SCAN[:, :, :8], SCAN_AFFINE)).mask.notes
    assert "thinner than the model's window" in notes[0]
    assert "trained by MyTrainer" in notes[1]
    rewrite(checkpoint, lambda content: content["network_weights"].update({"attention.weight": torch.ones(1)}))
    with pytest.raises(InputError, match=r"changed network, from MyTrainer.*attention.weight"):
        LoadedModel(model)


def test_models_are_found_and_one_is_chosen_only_if_it_is_alone(model, tmp_path):
    shutil.copytree(model, tmp_path / "nnUNetTrainer__nnUNetPlans__2d")
    models, (problem,) = find_models(tmp_path)
    assert [each.path for each in models] == [model] == [describe_model(tmp_path).path]
    assert "2D model" in problem
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, model.name)
    with pytest.raises(InputError, match=r"several models. Give one:\n- .*all.zip"):
        describe_model(tmp_path)
    assert (
        "fold 1 (checkpoint_best.pth)"
        in describe_model(f"{archive}/{model.name}/fold_1/checkpoint_best.pth").description
    )
    with pytest.raises(InputError, match=r"for fold 3. It has fold 0, 1"):
        describe_model(model, ["3"])
    (model / "plans.json").write_text("[" * 100_000)
    with pytest.raises(InputError, match=r"plans.json is not valid JSON"):
        describe_model(model)


def test_a_model_is_listed_with_no_pip_package():
    code = f"from CoronaryTopologyLib.segmentation.models import *; print(describe_model({str(trained())!r}).extra)"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT) == f"nnunet{os.linesep}".encode()


def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch):
    model = trained()
    monkeypatch.setitem(sys.modules, "nnunetv2", None)
    (tmp_path / "cta.nii").touch()  # a wrong path is told first, before any model is fetched
    result = run("segment", tmp_path / "cta.nii", "--checkpoint", model, "--out", tmp_path / "mask.nii")
    assert result.exit_code == 2
    assert 'pip install ".[nnunet]"' in result.output
