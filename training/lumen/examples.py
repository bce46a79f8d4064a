"""Drawn arteries as random scanners show them, with the answers that the network should give."""

from functools import cache

import numpy as np

from CoronaryTopologyLib.lumen.calibration import Calibration
from CoronaryTopologyLib.lumen.course import STEP_MM
from CoronaryTopologyLib.lumen.discs import smear
from CoronaryTopologyLib.lumen.network import PIXEL_MM, inputs

from .arteries import FINE, random_artery
from .tissues import draw_tissues

Example = tuple[np.ndarray, np.ndarray]
"""The network's inputs; and for each section the lumen's two offsets, its radius, and the healthy radius."""


def examples(sections: int, scans: int, rng: np.random.Generator, plain_share: float = 1) -> list[Example]:
    """One artery, scanned and turned in several ways, since drawing it costs the most."""
    artery = random_artery(sections, rng)
    while plain_share < 1 and artery.is_plain and rng.random() > plain_share:
        artery = random_artery(sections, rng)
    blood_hu = rng.uniform(230, 700)
    tissues, found = draw_tissues(artery, blood_hu, rng), []
    for _ in range(scans):
        blur_mm = rng.uniform(0.22, 0.72) if rng.random() < 0.9 else rng.uniform(0.7, 1.05)
        hu = _blurred(tissues, FINE, blur_mm * rng.uniform(0.85, 1.15, 3), rng.choice([0, rng.random()]))
        noise = rng.standard_normal(hu.shape, np.float32)
        noise = _blurred(noise, 1, (0.15 + 0.5 * rng.random() ** 2) * rng.uniform(0.8, 1.3, 3), 0)
        hu += noise * np.float32(rng.uniform(2, 42) / noise[:4].std())

        turn, centres, gap = int(rng.integers(4)), artery.centres[::FINE], artery.gap
        hu, centres = np.rot90(hu, turn, (1, 2)), centres * 1j**turn
        if rng.random() < 0.5:
            hu, centres = hu[:, :, ::-1], centres.conj()
        answers = np.column_stack([centres.real, centres.imag, artery.radii_mm[::FINE], artery.healthy_mm[::FINE]])
        if rng.random() < 0.12:  # the ends of a gap can be taken the wrong way round
            hu, answers, gap = hu[::-1], answers[::-1], slice(sections - gap.stop, sections - gap.start)
        errors = np.exp(rng.normal(0, [0.06, 0.08]) * rng.choice([1, 2.5], p=[0.85, 0.15]))
        calibration = Calibration(float(blood_hu * errors[0]), float(blur_mm * errors[1]))
        found.append((inputs(hu, gap, calibration), answers.astype(np.float32)))
    return found


def _blurred(values: np.ndarray, step: int, blurs_mm: np.ndarray, sharpening: float) -> np.ndarray:
    """At every `step`th slice."""
    along, rows, columns = (
        _kernel(count, spacing_mm, round(blur_mm, 2), round(sharpening, 1))
        for count, spacing_mm, blur_mm in zip(values.shape, (STEP_MM / step, PIXEL_MM, PIXEL_MM), blurs_mm, strict=True)
    )
    return rows @ np.tensordot(along[::step], values, 1) @ columns.T


@cache
def _kernel(count: int, spacing_mm: float, blur_mm: float, sharpening: float) -> np.ndarray:
    """A sharp kernel overshoots at an edge."""
    at_mm = np.arange(count) * spacing_mm
    narrow, wide = (smear(at_mm, at_mm, blur_mm * (1 + 0.15 * sharpening) * width) for width in (1, 1.6))
    return (narrow + 0.3 * sharpening * (narrow - wide)).astype(np.float32)
