"""Running a checkpoint on a CTA."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import torch
from monai.inferers import sliding_window_inference
from torch import Tensor, nn

from ..errors import InputError
from ..progress import Progress, silent
from ..volumes.image import Image
from ..volumes.mask import Mask
from .checkpoint import UNFIT_FOR_PATIENTS
from .resampling import foreground, preprocess
from .weights import read_network


def segment(cta: Image, checkpoint: Path, *, progress: Progress = silent) -> Mask:
    """The coronary arteries, on the CTA's own grid and with no clean-up. Uses a CUDA GPU if there is one."""
    progress(0, "Loading the network")
    return Segmenter(checkpoint)(cta, progress)


class Segmenter:
    """A checkpoint, loaded once for many CTAs."""

    def __init__(self, checkpoint: Path) -> None:
        self.name = Path(checkpoint).name
        with memory_explained(f"loading {checkpoint}"):
            network, self.info = read_network(checkpoint)
            self.network = network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def __call__(self, cta: Image, progress: Progress = silent) -> Mask:
        with memory_explained(f"segmenting {cta.name}"):
            image, grid = preprocess(cta, self.info.preprocessing)
            margin = vessel_margin(self.network, image, self.info.window_size, self.info.overlap, progress)
            if not np.isfinite(margin).all():
                raise InputError(f"{self.name} gives values that are not finite on {cta.name}. Use another checkpoint.")
            voxels = foreground(margin, grid, cta.grid)
        notes = list(cta.notes)
        if self.info.phantom_only:
            notes.append(f"The checkpoint {self.name} was {UNFIT_FOR_PATIENTS}.")
        if not len(voxels):
            notes.append(f"{self.name} found no vessel in {cta.name}.")
        progress(1, "Segmented")
        return Mask(cta.stored, voxels, f"the segmentation of {cta.name}", tuple(notes))


@torch.no_grad()
def vessel_margin(
    network: nn.Module, image: np.ndarray, window_size: int, overlap: float, progress: Progress = silent
) -> np.ndarray:
    """The vessel's logit less the background's, blended over sliding windows. Only one window is on the GPU."""
    device = next(network.parameters()).device
    stride = max(1, int(window_size * (1 - overlap)))
    total = math.prod(1 + math.ceil(max(0, side - window_size) / stride) for side in image.shape)
    started = count()

    def predict(window: Tensor) -> Tensor:
        done = next(started)
        progress(done / total, f"Segmenting window {done + 1} of {total}")
        logits = network(window).float()
        return logits[:, 1:] - logits[:, :1]

    volume = torch.from_numpy(image)[None, None]
    margin = sliding_window_inference(volume, window_size, 1, predict, overlap, "gaussian", sw_device=device)
    assert isinstance(margin, Tensor)
    return margin[0, 0].numpy()


@contextmanager
def memory_explained(
    work: str,
    remedy: str = "Close other programs, or crop the CTA to the heart. To run without the GPU, set "
    "CUDA_VISIBLE_DEVICES=-1.",
) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(f"The GPU ran out of memory while {work}. {remedy}") from error
    except (MemoryError, RuntimeError) as error:
        # Torch's CPU allocator has no error type of its own.
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise InputError(f"The computer ran out of memory while {work}. {remedy}") from error
