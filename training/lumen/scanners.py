"""What a random scanner makes of drawn tissues: blur, overshoot, motion, and noise with streaks."""

from functools import cache

import numpy as np
from scipy import fft

from CoronaryTopologyLib.geometry.lines import unit
from CoronaryTopologyLib.lumen.course import STEP_MM
from CoronaryTopologyLib.lumen.network import PIXEL_MM

from .arteries import FINE, SLICE_MM

BRIGHTEST_HU = 3071


def scan(tissues: np.ndarray, blood_hu: float, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """The sections in HU, and the blur in mm that the library would measure in such a scan."""
    blur_mm = rng.uniform(0.22, 0.72) if rng.random() < 0.82 else rng.uniform(0.7, 1.05)
    blurs_mm = blur_mm * rng.uniform(0.88, 1.12, 3)
    if rng.random() < 0.35:  # slices that are thicker or thinner than the pixels are wide
        blurs_mm *= np.where(np.arange(3) == rng.integers(3), rng.uniform(0.7, 1.6), 1)
        blurs_mm *= blur_mm / blurs_mm.prod() ** (1 / 3)
    sharpening = rng.choice([0, 2.2 * rng.random() ** 1.5])
    along, rows, columns = (
        _kernel(count, spacing_mm, round(each, 2), round(sharpening, 1))
        for count, spacing_mm, each in zip(tissues.shape, (SLICE_MM, PIXEL_MM, PIXEL_MM), blurs_mm, strict=True)
    )
    hu = rows @ np.tensordot(along[::FINE], tissues, 1) @ columns.T
    if rng.random() < 0.04:
        _move(hu, rng)
    hu += _noise(hu.shape, blur_mm, rng) * np.float32(rng.uniform(2, max(46, 0.08 * blood_hu)))
    return hu.clip(max=BRIGHTEST_HU), blur_mm


def smear(at_mm: np.ndarray, sources_mm: np.ndarray, blur_mm: float) -> np.ndarray:
    """(N, M): how much of each of M evenly spaced sources is seen at each of N places on a line."""
    weights = np.exp(-(((at_mm[:, None] - sources_mm) / blur_mm) ** 2) / 2)
    weights[weights < 1e-6] = 0  # arithmetic on what underflows is slow
    return weights / weights.sum(axis=1, keepdims=True)


@cache
def _kernel(count: int, spacing_mm: float, blur_mm: float, sharpening: float) -> np.ndarray:
    """A sharp kernel overshoots at an edge."""
    at_mm = np.arange(count) * spacing_mm
    narrow, wide = (smear(at_mm, at_mm, blur_mm * (1 + 0.15 * sharpening) * width) for width in (1, 1.6))
    return (narrow + 0.3 * sharpening * (narrow - wide)).astype(np.float32)


def _move(hu: np.ndarray, rng: np.random.Generator) -> None:
    """A stretch that moved while it was scanned is seen in several places at once."""
    way = rng.normal(0, 3, 2)
    smeared = np.mean([np.roll(hu, np.rint(way * share).astype(int), (1, 2)) for share in (-1, -0.5, 0, 0.5, 1)], 0)
    share = np.exp(-(((np.arange(len(hu)) - rng.integers(len(hu))) * STEP_MM / rng.uniform(3, 12)) ** 4))
    hu += share[:, None, None].astype(np.float32) * (smeared - hu)


def _noise(shape: tuple[int, ...], blur_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Of unit size. Back-projection takes the slowest waves out of each slice, and leaves streaks along dense rays."""
    axes = fft.fftfreq(shape[0], STEP_MM), fft.fftfreq(shape[1], PIXEL_MM), fft.rfftfreq(shape[2], PIXEL_MM)
    waves = np.meshgrid(*(each.astype(np.float32) for each in axes), indexing="ij", sparse=True)
    table = unit(rng.normal(size=3))
    ray = unit(np.cross(table, rng.normal(size=3)))
    up, along = (sum(float(part) * wave for part, wave in zip(way, waves, strict=True)) for way in (table, ray))
    squared = waves[0] ** 2 + waves[1] ** 2 + waves[2] ** 2
    grain_mm = 0.12 + 0.9 * blur_mm * rng.random() ** 1.3
    size = np.exp(-2 * (np.pi * grain_mm) ** 2 * squared) * np.abs(squared - up**2) ** (0.3 * rng.random())
    size *= 1 + 6 * rng.random() ** 3 / (1 + (along / rng.uniform(0.03, 0.12)) ** 2)
    noise = fft.irfftn(size * (rng.random((*size.shape, 2), np.float32) - 0.5).view(np.complex64)[..., 0], shape)
    return noise / noise.std()
