"""Running a two-class network over sliding windows, and taking its answer back to the CTA's grid."""

import math
from collections.abc import Callable

import numpy as np
import torch
from monai.inferers import sliding_window_inference
from torch import Tensor, nn

from ..volumes.grid import Grid
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from .resampling import foreground, resample
from .segmenter import Window


def count_windows(shape: tuple[int, ...], window: Window, overlap: float) -> int:
    return math.prod(
        1 + math.ceil(max(0, side - size) / max(1, int(size * (1 - overlap))))
        for side, size in zip(shape, window, strict=True)
    )


@torch.no_grad()
def vessel_margin(network: nn.Module, image: np.ndarray, window_size: int, overlap: float) -> np.ndarray:
    """The vessel's logit less the background's, blended over sliding windows. Only one window is on the GPU.

    A scan thinner than a window repeats its end slices: against a pad of fat, a cut chamber looks like a vessel.
    """

    def predict(window: Tensor) -> Tensor:
        logits = network(window).float()
        return logits[:, 1:] - logits[:, :1]

    volume, device = torch.from_numpy(image)[None, None], next(network.parameters()).device
    margin = sliding_window_inference(
        volume, window_size, 1, predict, overlap, "gaussian", padding_mode="replicate", sw_device=device
    )
    assert isinstance(margin, Tensor)
    return margin[0, 0].numpy()


def labelled(
    margin: np.ndarray,
    grid: Grid,
    cta: Image,
    to_probability: Callable[[np.ndarray], np.ndarray] | None,
    notes: tuple[str, ...] = (),
) -> LabelMap:
    """Vessel wherever `margin`, on `grid`, is positive once it is interpolated to the CTA's voxels."""
    if not np.isfinite(margin).all():
        raise FloatingPointError
    voxels = foreground(margin, grid, cta.grid)
    probability = Image(cta.stored, to_probability(resample(margin, grid, cta.grid))) if to_probability else None
    return LabelMap(Mask(cta.stored, voxels, notes=notes, probability=probability), np.ones(len(voxels), np.uint8))


def thin_scan_notes(cta: Image, shape: tuple[int, ...], window: Window) -> tuple[str, ...]:
    """For other people's models, which are padded as their authors pad them."""
    if all(side >= size for side, size in zip(shape, window, strict=True)):
        return ()
    return (f"{cta.name} is thinner than the model's window, so it was padded. Check its end slices for false vessel.",)
