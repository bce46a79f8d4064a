"""Whether this PyTorch can use this computer's GPU. PyPI's has no CUDA on Windows, and no kernels for older cards."""

import os
import re
import shutil

import torch

REMEDY = "To use the GPU, choose a version of CUDA at https://pytorch.org/get-started, and run the pip command there."


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() and not why_gpu_is_idle() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In a processor's own instructions. Without them torch emulates it, which is slower than float32."""
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def why_gpu_is_idle() -> str | None:
    """Sentences, if there seems to be an NVIDIA GPU that this PyTorch cannot use."""
    if torch.cuda.is_available():
        if torch.version.cuda is None or _has_kernels(*torch.cuda.get_device_capability()):  # None for AMD's ROCm
            return None
        return f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()}. {REMEDY}"
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    if torch.version.cuda is None:
        return f"An NVIDIA driver is installed, but PyTorch {torch.__version__} is built without CUDA. {REMEDY}"
    return f"PyTorch finds no GPU. The NVIDIA driver may be too old for its CUDA {torch.version.cuda}. {REMEDY}"


def _has_kernels(major: int, minor: int) -> bool:
    """Machine code runs on later cards of its own generation, and PTX, listed as compute, on every later card."""
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    return not built or any(
        int(version) <= 10 * major + minor and (kind == "compute" or int(version) // 10 == major)
        for kind, version in built
    )
