"""Taking out of each cross-section what is not the artery: calcium, a vein, a side branch, the heart's wall.

Their blur spills into the lumen, and would read as blood. So they are fitted, as blurred points outside the lumen.
"""

from dataclasses import dataclass

import numpy as np

from .discs import disc_growth, smear
from .tube import Tube

SOURCE_STEP_MM = 0.45
NEAREST_SOURCE_MM = 0.8
CALCIUM_TOLL = 0.2  # the share of the toll where the image is brighter than blood
ITERATIONS = 40
THRESHOLD = 1.5
"""In standard deviations of the noise: a fainter source is left in."""
SHIFT_SD_MM, OVAL_SD_MM, PLAQUE_SD_HU = 0.5, 0.12, 40.0


@dataclass(frozen=True, eq=False)
class Clutter:
    """For N sections of M×M pixels."""

    values: np.ndarray
    sources: np.ndarray
    shifts_mm: np.ndarray
    """(N, 2): where each section's lumen lies, from its middle."""
    shift_weights: np.ndarray
    """(N,): one over the variance of that."""


def find_clutter(
    sections: np.ndarray,
    offsets_mm: np.ndarray,
    tube: Tube,
    calcium: np.ndarray,
    noise_hu: float,
    earlier: Clutter | None,
) -> Clutter:
    """Sparse least squares, in which the artery may still move and change its size free of charge."""
    count, rows, columns = len(sections), *np.meshgrid(offsets_mm, offsets_mm, indexing="ij")
    distance_mm = np.hypot(rows, columns)
    free = _freedoms(tube, rows, columns)
    spread = np.linalg.inv(free @ free.transpose(0, 2, 1) + noise_hu**2 * np.eye(free.shape[1]))
    residual = (sections - tube.seen(distance_mm)).reshape(count, -1, 1).astype(np.float32)

    reach = int(offsets_mm[-1] / SOURCE_STEP_MM) + 1
    at_mm = np.arange(-reach, reach + 1) * SOURCE_STEP_MM
    blur = smear(offsets_mm, at_mm, max(tube.blur_mm, 0.6 * SOURCE_STEP_MM)).astype(np.float32)
    gram, shape = blur.T @ blur, (count, len(at_mm), len(at_mm))
    overlap = (blur.T @ free.reshape(count, -1, *rows.shape) @ blur).reshape(count, free.shape[1], -1)
    taken = overlap.transpose(0, 2, 1) @ spread
    pull = blur.T @ residual.reshape(sections.shape) @ blur - (taken @ (free @ residual)).reshape(shape)

    away_mm = np.hypot(at_mm[:, None], at_mm)
    pixel = np.abs(at_mm[:, None] - offsets_mm).argmin(axis=1)
    calcified = calcium[:, pixel[:, None], pixel]
    outside = away_mm >= np.maximum(tube.radii_mm + 0.25, NEAREST_SOURCE_MM)[:, None, None]
    upper = np.where(outside | (calcified & (away_mm > 0)), np.inf, 0)
    lower = np.where(away_mm >= tube.outer_mm[:, None, None] + 1.0, -np.inf, 0)
    sources = np.zeros(shape) if earlier is None else earlier.sources
    rate, faintest_hu = 1 / np.linalg.eigvalsh(gram)[-1] ** 2, noise_hu / gram[reach, reach]
    # What is surely there pays less, so that it is taken out whole.
    toll = rate * THRESHOLD * noise_hu * gram[reach, reach] / (1 + np.abs(sources) / faintest_hu)
    toll[calcified] *= CALCIUM_TOLL
    terms = sources, gram, rate * taken, overlap, rate * pull, toll, lower, upper
    sources = _descend(float(rate), *(each.astype(np.float32) for each in terms))

    values = blur @ sources @ blur.T
    amounts = (spread @ (free @ (residual - values.reshape(residual.shape))))[:, :, 0]
    variance = noise_hu**2 * (spread[:, 0, 0] + spread[:, 1, 1]) / 2  # as a share of the prior's
    known = (1 - variance).clip(min=1e-3)
    shifts_mm = SHIFT_SD_MM * amounts[:, :2] / known[:, None]
    return Clutter(values, sources, shifts_mm, known / (variance * SHIFT_SD_MM**2))


def _descend(
    rate: float,
    sources: np.ndarray,
    gram: np.ndarray,
    taken: np.ndarray,
    overlap: np.ndarray,
    pull: np.ndarray,
    toll: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> np.ndarray:
    """FISTA, on all sections at once."""
    ahead, scaled, rebate = sources, rate * gram, -toll
    for n in range(ITERATIONS):
        moved = ahead + pull - scaled @ (ahead.reshape(-1, len(gram)) @ gram).reshape(ahead.shape)
        moved += (taken @ (overlap @ ahead.reshape(len(ahead), -1, 1))).reshape(ahead.shape)
        moved = np.minimum(np.maximum(moved - np.minimum(np.maximum(moved, rebate), toll), lower), upper)
        sources, ahead = moved, moved + n / (n + 3) * (moved - sources)
    return sources


def _freedoms(tube: Tube, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(N, freedoms, pixels): how a section changes as the artery does, by one likely amount. Its shifts come first."""
    distance_mm = np.hypot(rows, columns).ravel()
    angle = np.arctan2(columns, rows).ravel()
    rings_mm, ring = np.unique(distance_mm.round(1), return_inverse=True)
    lumen, plaque, _ = tube.shares(rings_mm)
    lumen_edge, plaque_edge = (-np.gradient(each, rings_mm, axis=1)[:, ring] for each in (lumen, plaque))
    contrast = (tube.blood_hu - tube.background_hu)[:, None]
    lumen_edge *= contrast
    plaque_edge *= (tube.plaque_hu - tube.background_hu)[:, None] * (1 - tube.radii_mm / tube.outer_mm)[:, None]
    return np.stack(
        [
            *(SHIFT_SD_MM * edge * wave(angle) for edge in (lumen_edge, plaque_edge) for wave in (np.cos, np.sin)),
            *(OVAL_SD_MM * lumen_edge * wave(2 * angle) for wave in (np.cos, np.sin)),
            contrast * disc_growth(tube.radii_mm[:, None], rings_mm, tube.blur_mm)[:, ring],
            PLAQUE_SD_HU * (plaque - lumen)[:, ring],
            0.1 * contrast * lumen[:, ring],
            np.full_like(lumen_edge, 200.0),
        ],
        axis=1,
        dtype=np.float32,
    )
