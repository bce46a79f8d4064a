"""A small convolutional network that measures the lumen in a row of cross-sections. It runs on numpy alone.

`python -m training.lumen` trains it, on drawn arteries.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .calibration import Calibration

WEIGHTS = Path(__file__).with_name("network.npz")
PIXEL_MM, PIXELS, TILE = 0.3, 32, 4
OFFSETS_MM = (np.arange(PIXELS) - (PIXELS - 1) / 2) * PIXEL_MM
FROM_AXIS_MM = np.hypot(OFFSETS_MM[:, None], OFFSETS_MM)
DARKEST_HU = -200.0  # lung says no more about an artery than fat does
INPUTS, OUTPUTS = TILE**2 + 4, 6


class Layer(NamedTuple):
    """A convolution and a ReLU. One that keeps the shape of its input is added to it."""

    channels: int
    along: int = 3
    across: int = 1
    stride: int = 1
    dilation: int = 1

    @property
    def padding(self) -> tuple[int, int, int]:
        across = (self.across - self.stride + 1) // 2
        return self.dilation * (self.along // 2), across, across


LAYERS = (
    Layer(32, across=3),
    Layer(48, along=1, across=3, stride=2),
    Layer(48, across=3),
    Layer(128, along=1, across=4, stride=4),
    *(Layer(128, dilation=dilation) for dilation in (1, 2, 4, 8, 16, 3, 1)),
)


@dataclass(frozen=True, eq=False)
class Lumen:
    """Arrays have an entry for each of N sections."""

    shifts_mm: np.ndarray
    """(N, 2): where the artery lies, from the section's middle."""
    radii_mm: np.ndarray
    """Of a disc with the lumen's area."""
    errors_mm: np.ndarray
    """The mean error that the network expects of that radius."""
    healthy_mm: np.ndarray
    closed_odds: np.ndarray
    """The log odds that there is no lumen."""


def inputs(sections_hu: np.ndarray, gap: slice, calibration: Calibration) -> np.ndarray:
    """(N, tiles, tiles, INPUTS), from N sections: each tile's pixels, and what is known of the scan and the gap."""
    count, tiles = len(sections_hu), PIXELS // TILE
    shares = sections_hu.clip(min=DARKEST_HU) / np.float32(calibration.blood_hu)
    shares = np.minimum(shares, 1 + np.log(shares.clip(min=1)))  # lest calcium drown the rest
    values = np.zeros((count, tiles, tiles, INPUTS), np.float32)
    values[..., :-4] = 2 * shares.reshape(count, tiles, TILE, tiles, TILE).swapaxes(2, 3).reshape(*values.shape[:3], -1)
    values[..., -4:-1] = 1, 4 * calibration.blur_mm - 2, 800 / calibration.blood_hu - 2
    values[gap, ..., -1] = 1
    return values


def outputs(values: np.ndarray) -> np.ndarray:
    """(N, OUTPUTS), from `inputs`."""
    *kernels, last = _weights()
    for layer, kernel in zip(LAYERS, kernels, strict=True):
        seen = _convolved(values, layer, kernel)
        values = values + seen if seen.shape == values.shape else seen
    return values[:, 0, 0] @ last[:, :-1].T + last[:, -1]


def _convolved(values: np.ndarray, layer: Layer, kernel: np.ndarray) -> np.ndarray:
    """Each section's windows are laid out once, and serve every step of the kernel along the vessel."""
    (count, side, _, channels), (along, across, _) = values.shape, layer.padding
    padded = np.zeros((count + 2 * along, side + 2 * across, side + 2 * across, channels), np.float32)
    padded[along : along + count, across : across + side, across : across + side] = values
    if side > 1:
        windows = sliding_window_view(padded, (layer.across, layer.across), (1, 2))
        padded = np.moveaxis(windows[:, :: layer.stride, :: layer.stride], 3, -1)
    side, steps = padded.shape[1], kernel[:, :-1].reshape(layer.channels, layer.along, -1)
    rows = padded.reshape(len(padded), side**2, -1)
    seen = np.tile(kernel[:, -1], (count * side**2, 1))
    for step in range(layer.along):
        seen += rows[step * layer.dilation :][:count].reshape(len(seen), -1) @ steps[:, step].T
    return np.maximum(seen, 0, out=seen).reshape(count, side, side, -1)


def see_lumen(sections_hu: np.ndarray, gap: slice, calibration: Calibration, *, turns: int = 1) -> Lumen:
    """The mean over the sections as they are and, with more `turns`, turned by right angles."""
    found = np.zeros((len(sections_hu), OUTPUTS))
    for turn in range(0, 4, 4 // turns):
        seen = outputs(inputs(np.rot90(sections_hu, turn, (1, 2)), gap, calibration))
        shifts = (seen[:, 0] + 1j * seen[:, 1]) * (-1j) ** turn
        found += np.column_stack([shifts.real, shifts.imag, seen[:, 2:]]) / turns
    radii_mm, log_errors, log_healthy, closed_odds = found[:, 2:].T
    return Lumen(found[:, :2], radii_mm.clip(min=0), np.exp(log_errors), np.exp(log_healthy), closed_odds)


@cache
def _weights() -> list[np.ndarray]:
    """Each layer's (channels, window + 1) matrix. Its last column is the bias."""
    with np.load(WEIGHTS) as stored:
        return [each.astype(np.float32) for each in stored.values()]
