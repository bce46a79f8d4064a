"""Tiny nnU-Nets, planned and trained by nnU-Net itself."""

import json
import multiprocessing
import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from Testing.training.cases import AFFINE, fork, save

DATASET = "Dataset501_Forks"
LABELS = {"background": 0, "trunk": 1, "branches": 2}
_HOME = tempfile.TemporaryDirectory(prefix="nnunet-")  # nnU-Net reads its folders once, when it is imported
HOME = Path(_HOME.name)


def variables(home):
    folders = {f"nnUNet_{name}": str(home / name) for name in ("raw", "preprocessed", "results")}
    return folders | {"nnUNet_n_proc_DA": "1", "nnUNet_def_n_proc": "1"}


def write_dataset(home, cases, affine, labels=LABELS):
    folder = home / "raw" / DATASET
    for number, (image, label) in enumerate(cases):
        save(image, folder / "imagesTr" / f"c{number}_0000.nii.gz", affine)
        save(label, folder / "labelsTr" / f"c{number}.nii.gz", affine)
    facts = {"channel_names": {"0": "CT"}, "labels": labels, "numTraining": len(cases), "file_ending": ".nii.gz"}
    (folder / "dataset.json").write_text(json.dumps(facts))


@contextmanager
def edited(path):
    content = json.loads(path.read_text())
    yield content
    path.write_text(json.dumps(content))


def shrink(home, patch_size):
    """The planned network is far too wide for a test."""
    with edited(home / "preprocessed" / DATASET / "nnUNetPlans.json") as plans:
        own = plans["configurations"]["3d_fullres"]
        own |= {"patch_size": patch_size, "batch_size": 2, "batch_dice": True}
        own["architecture"]["arch_kwargs"] |= {
            "n_stages": 3,
            "features_per_stage": [4, 8, 8],
            "kernel_sizes": [[3, 3, 3]] * 3,
            "strides": [[1, 1, 1], [2, 2, 2], [2, 2, 2]],
            "n_conv_per_stage": [1, 1, 1],
            "n_conv_per_stage_decoder": [1, 1],
        }


@contextmanager
def in_this_process():
    """nnU-Net's pools would each import torch again, and its chart takes longer than these epochs."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables(HOME).items():
            patch.setenv(name, value)
        import nnunetv2.paths
        from nnunetv2.training.logging import nnunet_logger
        from nnunetv2.training.nnUNetTrainer import nnUNetTrainer

        assert str(nnunetv2.paths.nnUNet_raw) == str(HOME / "raw"), "nnU-Net's paths were imported too early"
        patch.setattr(nnUNetTrainer, "get_allowed_n_proc_DA", lambda: 0)
        patch.setattr(multiprocessing, "get_context", lambda _: SimpleNamespace(Pool=ThreadPool))
        for logger in vars(nnunet_logger).values():
            if hasattr(logger, "plot_progress_png"):
                patch.setattr(logger, "plot_progress_png", lambda *_: None)
        yield


@cache
def trained():
    """The folder of a model with three labels and two folds. Do not change it: use `copied`."""
    with in_this_process():
        from nnunetv2.experiment_planning import plan_and_preprocess_api as planning
        from nnunetv2.run.run_training import get_trainer_from_args

        upper = np.arange(30) > 15
        write_dataset(HOME, [(image, label + label * upper) for image, label in map(fork, range(5))], AFFINE)
        fingerprint = planning.DatasetFingerprintExtractor(501, num_processes=1)
        fingerprint.num_foreground_voxels_for_intensitystats = 10_000
        fingerprint.run()
        planning.plan_experiments([501])
        shrink(HOME, [16, 24, 24])
        planning.preprocess([501], configurations=["3d_fullres"], num_processes=[1])
        for fold in (0, 1):
            torch.manual_seed(fold)
            np.random.seed(fold)  # noqa: NPY002
            trainer = get_trainer_from_args("501", "3d_fullres", fold, device=torch.device("cpu"))
            trainer.num_epochs, trainer.num_iterations_per_epoch, trainer.num_val_iterations_per_epoch = 1, 3, 1
            trainer.initial_lr = (
                1e-4  # weights near their random start give intricate masks, which agree by no accident
            )
            trainer.run_training()
    return Path(trainer.output_folder_base)


def copied(folder):
    return Path(shutil.copytree(trained(), folder / trained().name))


def predicted_by_nnunet(model, cta, folds, out):
    """With nnU-Net's own loading, reader and writer. Returns its probabilities, in its own axes."""
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    predictor = nnUNetPredictor(device=torch.device("cpu"), allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(str(model), folds)
    reader = predictor.plans_manager.image_reader_writer_class()
    image, properties = reader.read_images([str(cta)])
    labels, probabilities = predictor.predict_single_npy_array(image, properties, save_or_return_probabilities=True)
    reader.write_seg(labels, str(out), properties)
    return probabilities
