"""What to train on."""

import torch

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.report.console import warn
from CoronaryTopologyLib.segmentation.gpus import best_device, why_gpu_is_idle


def training_device() -> torch.device:
    """Training on a CPU by accident would take weeks, so a GPU that PyTorch sees and cannot use is refused."""
    if reason := why_gpu_is_idle():
        if torch.cuda.is_available():
            raise InputError(f"{reason} To train without the GPU, set CUDA_VISIBLE_DEVICES=-1.")
        warn(f"Training runs on the CPU. {reason}")
    return best_device()
