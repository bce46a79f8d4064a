"""The lumen network in torch, and what it is scored by."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from CoronaryTopologyLib.lumen.network import INPUTS, LAYERS, OUTPUTS, Layer

SEEN_MM = 0.3  # a lumen of a smaller radius may read as closed or not
TOO_WIDE = 2.0
"""What a throat costs besides if it is read too wide. Most sections are healthy, so an unsure one would be."""
CLOSED_WEIGHT = 1.5  # of telling an occlusion from a thread of lumen


class LumenNetwork(nn.Module):
    """Each kernel is one matrix, as Muon and the library's numpy both want it."""

    def __init__(self) -> None:
        super().__init__()
        channels = [INPUTS, *(layer.channels for layer in LAYERS)]
        windows = [before * layer.along * layer.across**2 for before, layer in zip(channels, LAYERS, strict=False)]
        self.layers = list(map(nn.Linear, [*windows, channels[-1]], [*channels[1:], OUTPUTS]))
        self.registered = nn.ModuleList(self.layers)  # which forgets their type

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        """(batch, N, OUTPUTS), from a batch of the library's `inputs`."""
        for layer, linear in zip(LAYERS, self.layers, strict=False):
            seen = _convolved(values, layer, linear).relu()
            values = values + seen if seen.shape == values.shape else seen
        return self.layers[-1](values[:, :, 0, 0])

    def matrices(self) -> list[np.ndarray]:
        return [torch.column_stack([each.weight, each.bias]).detach().half().numpy() for each in self.layers]

    def load_matrices(self, matrices: Iterable[np.ndarray]) -> None:
        for layer, matrix in zip(self.layers, matrices, strict=True):
            layer.load_state_dict({"weight": torch.tensor(matrix[:, :-1]), "bias": torch.tensor(matrix[:, -1])})


def _convolved(values: torch.Tensor, layer: Layer, linear: nn.Linear) -> torch.Tensor:
    if layer.across == values.shape[2]:  # one window to a section, for which conv3d is ten times as slow
        padded = functional.pad(values.flatten(2), (0, 0, layer.padding[0], layer.padding[0]))
        windows = [padded.narrow(1, n * layer.dilation, values.shape[1]) for n in range(layer.along)]
        return linear(torch.cat(windows, 2))[:, :, None, None]
    kernel = linear.weight.view(layer.channels, layer.along, layer.across, layer.across, -1)
    steps = (1, layer.stride, layer.stride), layer.padding, (layer.dilation, 1, 1)
    return functional.conv3d(values.movedim(4, 1), kernel.movedim(4, 1), linear.bias, *steps).movedim(1, 4)


def losses(outputs: torch.Tensor, answers: torch.Tensor) -> dict[str, torch.Tensor]:
    radii_mm, log_errors, log_healthy, closed_odds = outputs[..., 2:].unbind(-1)
    true_mm, healthy_mm, asked = answers[..., 2:].unbind(-1)
    stenosis, misses_mm = 1 - true_mm / healthy_mm, (radii_mm - true_mm).abs()
    weights = (0.3 + asked) * (1 + 2 * stenosis.clip(0, 0.6))
    too_wide = (radii_mm > true_mm) * (true_mm > 0) * ((stenosis - 0.35) / 0.25).clip(0, 1)
    outside = 99 * (1 - asked)  # keeps a gap's stumps out of a least or a greatest
    thinnest_mm = (true_mm + outside).amin(1)
    worst = ((1 - radii_mm / log_healthy.exp() - outside).amax(1) - (stenosis - outside).amax(1)).abs()
    return {
        "centre": (weights * (outputs[..., :2] - answers[..., :2]).norm(dim=-1)).mean(),
        "radius": 2 * (weights * (1 + TOO_WIDE * too_wide) * misses_mm / healthy_mm.sqrt()).mean(),
        "healthy": (weights * (log_healthy - healthy_mm.log()).abs()).mean(),
        "error": 0.05 * (weights * (misses_mm.detach() / log_errors.exp() + log_errors)).mean(),
        "closed": CLOSED_WEIGHT * (weights * _surprise(closed_odds, true_mm)).mean(),
        "any closed": 0.3 * CLOSED_WEIGHT * _surprise((closed_odds - outside).amax(1), thinnest_mm).mean(),
        "stenosis": 0.5 * worst.mean(),
    }


def _surprise(closed_odds: torch.Tensor, radii_mm: torch.Tensor) -> torch.Tensor:
    return functional.softplus(-closed_odds) * (radii_mm == 0) + functional.softplus(closed_odds) * (radii_mm > SEEN_MM)
