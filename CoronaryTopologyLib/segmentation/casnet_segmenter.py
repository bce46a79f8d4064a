"""Running CAS-Net by ImageCAS-X's recipe (Bransby et al. 2026). ImageCAS is stored L, A, S, as our grids are."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from ..volumes.cta import blood_pool_indices
from ..volumes.grid import Grid
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from .archives import read_bytes
from .casnet import CASNet
from .checkpoint import Preprocessing
from .gpus import has_bfloat16
from .models import ModelInfo
from .resampling import network_grid, preprocess, resample
from .segmenter import Workload
from .tiles import Tile, tiles
from .weights import check_exact_fit, read_torch_file, tensors_in
from .windows import labelled, thin_scan_notes

PREPROCESSING = Preprocessing(spacing_mm=0.5, clip_hu=(-200.0, 1000.0))
WINDOW = (128, 160, 160)
OVERLAP, FAST_OVERLAP = 1 / 2, 1 / 8
UNLIKELY = -4.6  # the logit of 1%
HAIR = 1e-4
MIRRORS: tuple[tuple[int, ...], ...] = ((), (2,), (3,), (2, 3))  # x and y of (1, 1, X, Y, Z): it never saw z flipped


class CASNetSegmenter:
    def __init__(self, model: ModelInfo, device: torch.device, mirror: bool, fast: bool) -> None:
        (file,) = model.weights
        network, tensors = CASNet(), tensors_in(read_torch_file(BytesIO(read_bytes(file)), file))
        check_exact_fit(network, tensors, f"{file} is not ImageCAS-X's CAS-Net")
        network.load_state_dict(tensors)
        self.network: torch.nn.Module = network.for_inference().to(device)
        if fast and has_bfloat16(device):
            self.network.bfloat16()
        self.device, self.fast, self.mirrors = device, fast, MIRRORS if mirror else MIRRORS[:1]

    def workload(self, cta: Image) -> Workload:
        return Workload(len(self.mirrors) * len(self._tiles(_grid(cta).shape)), WINDOW, (48, 48, 48))

    @torch.no_grad()
    def predict(self, cta: Image, with_probability: bool) -> LabelMap:
        image, grid = preprocess(cta, PREPROCESSING, _grid(cta))
        volume = torch.from_numpy(image)[None, None]
        blood = grid.to_index(cta.grid.to_ras(blood_pool_indices(cta))) if self.fast else np.empty((0, 3))
        logits = self._outwards_from(blood, volume) if len(blood) else self._everywhere(volume)
        if self.mirrors[1:]:
            mirrored = sum(self._again(volume.flip(axes), logits.flip(axes)).flip(axes) for axes in self.mirrors[1:])
            logits.add_(mirrored).div_(len(self.mirrors))
        difference = (logits[0, 1] - logits[0, 0]).numpy()
        # Its authors take a sigmoid of each channel, and the larger wins.
        background, vessel = logits[0].sigmoid_().numpy()
        found = labelled(vessel - background, grid, cta, None, thin_scan_notes(cta, grid.shape, WINDOW))
        probability = _probability(resample(difference, grid, cta.grid), found.mask) if with_probability else None
        return replace(found, mask=replace(found.mask, probability=probability))

    def _everywhere(self, volume: Tensor) -> Tensor:
        logits = torch.zeros(1, 2, *volume.shape[2:])
        for tile in self._tiles(volume.shape[2:]):
            tile.blend(self._run(tile.of(volume)), logits)
        return logits

    def _again(self, volume: Tensor, first: Tensor) -> Tensor:
        """A window in which the `first` run saw no chance of a vessel keeps that run's logits."""
        logits = torch.zeros_like(first)
        for tile in self._tiles(volume.shape[2:]):
            tile.blend(self._run(tile.of(volume)) if _may_be_vessel(tile.of(first)).any() else tile.of(first), logits)
        return logits

    def _outwards_from(self, blood: np.ndarray, volume: Tensor) -> Tensor:
        """Runs the windows that hold a pool of blood, then those that a vessel leads into. The rest is background."""
        logits = torch.zeros(1, 2, *volume.shape[2:])
        vessel, waiting = torch.zeros(volume.shape, dtype=torch.bool), self._tiles(volume.shape[2:])
        while ready := [tile for tile in waiting if tile.holds_any(blood) or tile.of(vessel).any()]:
            for tile in ready:
                tile.blend(own := self._run(tile.of(volume)), logits)
                tile.of(vessel).logical_or_(_may_be_vessel(own))
                waiting.remove(tile)
        for tile in waiting:
            tile.blend(torch.tensor([-UNLIKELY, UNLIKELY]).view(2, 1, 1, 1), logits)
        return logits

    def _run(self, window: Tensor) -> Tensor:
        x, y, z = window.shape[2:]
        padded = torch.nn.functional.pad(window, [0, WINDOW[2] - z, 0, WINDOW[1] - y, 0, WINDOW[0] - x])
        return self.network(padded.to(self.device))[..., :x, :y, :z].cpu()

    def _tiles(self, shape: tuple[int, ...]) -> list[Tile]:
        return tiles(shape, WINDOW, FAST_OVERLAP, spread=True) if self.fast else tiles(shape, WINDOW, OVERLAP)


def _may_be_vessel(logits: Tensor) -> Tensor:
    return logits[:, 1:] - logits[:, :1] > UNLIKELY


def _grid(cta: Image) -> Grid:
    return network_grid(cta.grid, PREPROCESSING.spacing_mm, centred=False)


def _probability(difference: np.ndarray, mask: Mask) -> Image:
    """It was trained through a softmax. The mask comes from resampled sigmoids, so its edge is held to its side."""
    values, inside = expit(difference), tuple(mask.voxels.indices.T)
    within = values[inside].clip(min=0.5 + HAIR)
    values.clip(max=0.5 - HAIR, out=values)[inside] = within
    return Image(mask.stored, values)
