"""Running a checkpoint that `training.fit` wrote."""

import numpy as np
import torch
from scipy.special import expit

from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from .models import ModelInfo
from .resampling import network_grid, preprocess
from .segmenter import Workload
from .table import BACKBONES
from .weights import read_network
from .windows import count_windows, labelled, vessel_margin

FAST_OVERLAP = 0.25


class CheckpointSegmenter:
    def __init__(self, model: ModelInfo, device: torch.device, fast: bool) -> None:
        network, self.info = read_network(model.path)
        self.network = network.to(device).eval()
        self.overlap = min(self.info.overlap, FAST_OVERLAP) if fast else self.info.overlap

    def workload(self, cta: Image) -> Workload:
        info = self.info
        shape, window = network_grid(cta.grid, info.preprocessing.spacing_mm).shape, (info.window_size,) * 3
        least = max(BACKBONES[info.backbone].least_window, 32)
        return Workload(count_windows(shape, window, self.overlap), window, (least,) * 3)

    def predict(self, cta: Image, with_probability: bool) -> LabelMap:
        image, grid = preprocess(cta, self.info.preprocessing)
        margin = vessel_margin(self.network, image, self.info.window_size, self.overlap)
        return labelled(margin, grid, cta, _probability if with_probability else None)


def _probability(margin: np.ndarray) -> np.ndarray:
    return expit(margin, out=margin)
