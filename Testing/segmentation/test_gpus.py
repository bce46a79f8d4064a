"""No GPU is used here: PyTorch's answers are those of the builds and cards that are named."""

import pytest
import torch

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation import gpus, inference
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from Testing.segmentation.test_inference import air
from Testing.training.cases import fit, write_cases
from training.device import training_device

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90a", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def computer(monkeypatch):
    def make(cuda, capability=None, driver=True):
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(gpus.shutil, "which", lambda name: name if driver else None)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(capability))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: CUDA_13)

    return make


@pytest.mark.parametrize(
    ("capability", "device"), [((7, 0), "cpu"), ((7, 5), "cuda"), ((8, 9), "cuda"), ((11, 0), "cpu"), ((13, 0), "cuda")]
)
def test_a_card_is_used_if_there_are_kernels_for_it(capability, device, computer):
    computer("13.0", capability)
    assert gpus.best_device().type == device


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ((None,), "built without CUDA"),
        (("13.0",), "driver may be too old for its CUDA 13.0"),
        (("13.0", (7, 0)), "no kernels for the Tesla V100"),
        ((None, None, False), "There is no GPU"),
    ],
)
def test_a_long_run_on_the_cpu_says_why(build, cause, computer, monkeypatch):
    computer(*build)
    monkeypatch.setattr(inference, "seconds_on_cpu", lambda *_: 3600)
    warning = inference.LoadedModel(PHANTOM_CHECKPOINT).long_run_warning(air())
    assert cause in warning
    assert ("There is no GPU" in warning) == (cause == "There is no GPU")


def test_a_short_run_says_so_too(computer):
    computer(None)
    assert "run the pip command" in inference.LoadedModel(PHANTOM_CHECKPOINT).long_run_warning(air())


def test_a_gpu_that_is_switched_off_is_no_fault(computer, monkeypatch):
    computer("13.0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert gpus.why_gpu_is_idle() is None


def test_training_refuses_a_card_with_no_kernels(computer):
    computer("13.0", (7, 0))
    with pytest.raises(InputError, match=r"V100.*CUDA_VISIBLE_DEVICES=-1"):
        training_device()


def test_training_says_that_its_build_has_no_cuda(computer, tmp_path):
    computer(None)
    assert "built without CUDA" in fit(write_cases(tmp_path / "data", ("train", "val")), tmp_path / "run")
