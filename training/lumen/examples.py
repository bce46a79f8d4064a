"""Drawn arteries as random scanners show them, with the answers that the network should give."""

import numpy as np

from CoronaryTopologyLib.lumen.calibration import Calibration
from CoronaryTopologyLib.lumen.network import inputs

from .arteries import FINE, random_artery
from .scanners import scan
from .tissues import draw_tissues

Example = tuple[np.ndarray, np.ndarray]
"""The network's inputs; and for each section the lumen's two offsets, its radius, the healthy radius, and whether the
section is asked about: those of a gap, or all if there is none."""


def examples(sections: int, scans: int, rng: np.random.Generator) -> list[Example]:
    """One artery, scanned and turned in several ways, since drawing it costs the most."""
    artery = random_artery(sections, rng)
    blood_hu = rng.uniform(230, 700) if rng.random() < 0.85 else rng.uniform(700, 1700)
    tissues, found, asked = draw_tissues(artery, blood_hu, rng), [], np.zeros(sections)
    asked[artery.gap if artery.gap.stop else slice(None)] = 1
    for _ in range(scans):
        hu, blur_mm = scan(tissues, blood_hu, rng)
        turn, centres, gap = int(rng.integers(4)), artery.centres[::FINE], artery.gap
        hu, centres = np.rot90(hu, turn, (1, 2)), centres * 1j**turn
        if rng.random() < 0.5:
            hu, centres = hu[:, :, ::-1], centres.conj()
        radii_mm = artery.radii_mm[::FINE], artery.healthy_mm[::FINE]
        answers = np.column_stack([centres.real, centres.imag, *radii_mm, asked])
        if rng.random() < 0.12:  # the ends of a gap can be taken the wrong way round
            hu, answers, gap = hu[::-1], answers[::-1], slice(sections - gap.stop, sections - gap.start)
        errors = np.exp(rng.normal(0, [0.06, 0.08]) * rng.choice([1, 2.5], p=[0.8, 0.2]))
        calibration = Calibration(float(blood_hu * errors[0]), float(blur_mm * errors[1]))
        found.append((inputs(hu, gap, calibration), answers.astype(np.float32)))
    return found
