"""What to train on."""

import torch

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.report.console import warn
from CoronaryTopologyLib.segmentation.gpus import best_device, why_gpu_is_idle

from .recipe import Precision, Recipe


def training_device() -> torch.device:
    """Training on a CPU by accident would take weeks, so a GPU that PyTorch sees and cannot use is refused."""
    if reason := why_gpu_is_idle():
        if torch.cuda.is_available():
            raise InputError(f"{reason} To train without the GPU, set CUDA_VISIBLE_DEVICES=-1.")
        warn(f"Training runs on the CPU. {reason}")
    return best_device()


def gpu_count() -> int:
    return torch.cuda.device_count() if training_device().type == "cuda" else 0


def precision_of(recipe: Recipe, *, on_gpu: bool) -> Precision:
    if recipe.precision != "auto":
        return recipe.precision
    return "32-true" if not on_gpu else "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
