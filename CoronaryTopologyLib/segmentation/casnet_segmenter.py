"""Running CAS-Net by ImageCAS-X's recipe (Bransby et al. 2026). ImageCAS is stored L, A, S, as our grids are."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import torch
from monai.inferers import sliding_window_inference
from scipy.special import expit
from torch import Tensor

from ..volumes.grid import Grid
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from .archives import read_bytes
from .casnet import CASNet
from .checkpoint import Preprocessing
from .models import ModelInfo
from .resampling import network_grid, preprocess, resample
from .segmenter import Workload
from .weights import check_exact_fit, read_torch_file, tensors_in
from .windows import count_windows, labelled, thin_scan_notes

PREPROCESSING = Preprocessing(spacing_mm=0.5, clip_hu=(-200.0, 1000.0))
WINDOW = (128, 160, 160)
OVERLAP = 0.5
SIGMA = 1 / 8  # of a window's side
HAIR = 1e-4
MIRRORS: tuple[tuple[int, ...], ...] = ((), (2,), (3,), (2, 3))  # x and y of (1, 1, X, Y, Z): it never saw z flipped


class CASNetSegmenter:
    def __init__(self, model: ModelInfo, device: torch.device, mirror: bool) -> None:
        (file,) = model.weights
        network, tensors = CASNet(), tensors_in(read_torch_file(BytesIO(read_bytes(file)), file))
        check_exact_fit(network, tensors, f"{file} is not ImageCAS-X's CAS-Net")
        network.load_state_dict(tensors)
        self.network: torch.nn.Module = network.to(device).eval()
        self.device, self.mirrors = device, MIRRORS if mirror else MIRRORS[:1]

    def workload(self, cta: Image) -> Workload:
        return Workload(len(self.mirrors) * count_windows(_grid(cta).shape, WINDOW, OVERLAP), WINDOW, (48, 48, 48))

    @torch.no_grad()
    def predict(self, cta: Image, with_probability: bool) -> LabelMap:
        image, grid = preprocess(cta, PREPROCESSING, _grid(cta))
        volume = torch.from_numpy(image)[None, None]
        logits = torch.zeros(1, 2, *grid.shape)
        for axes in self.mirrors:
            logits += self._logits(volume.flip(axes)).flip(axes) / len(self.mirrors)
        difference = (logits[0, 1] - logits[0, 0]).numpy()
        # Its authors take a sigmoid of each channel, and the larger wins.
        background, vessel = logits[0].sigmoid_().numpy()
        found = labelled(vessel - background, grid, cta, None, thin_scan_notes(cta, grid.shape, WINDOW))
        probability = _probability(resample(difference, grid, cta.grid), found.mask) if with_probability else None
        return replace(found, mask=replace(found.mask, probability=probability))

    def _logits(self, volume: Tensor) -> Tensor:
        x, y, z = volume.shape[2:]
        padding = [side for size, own in zip(WINDOW[::-1], (z, y, x), strict=True) for side in (0, max(0, size - own))]
        # MONAI's own Gaussian has a floor, which would give the windows' edges more weight than its authors do.
        bells = [torch.signal.windows.gaussian(size, std=SIGMA * size) for size in WINDOW]
        logits = sliding_window_inference(
            torch.nn.functional.pad(volume, padding),
            WINDOW,
            1,
            self.network,
            OVERLAP,
            roi_weight_map=torch.einsum("x,y,z->xyz", *bells),
            sw_device=self.device,
        )
        assert isinstance(logits, Tensor)
        return logits[..., :x, :y, :z]


def _grid(cta: Image) -> Grid:
    return network_grid(cta.grid, PREPROCESSING.spacing_mm, centred=False)


def _probability(difference: np.ndarray, mask: Mask) -> Image:
    """It was trained through a softmax. The mask comes from resampled sigmoids, so its edge is held to its side."""
    values, inside = expit(difference), tuple(mask.voxels.indices.T)
    within = values[inside].clip(min=0.5 + HAIR)
    values.clip(max=0.5 - HAIR, out=values)[inside] = within
    return Image(mask.stored, values)
