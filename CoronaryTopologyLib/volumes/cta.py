"""Whether an image can be a CT angiogram in Hounsfield units."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..input_names import located
from .grid import Grid
from .image import Image

SAMPLE_MM = 3.0
FEWEST_INTENSITIES = 32
CONTRAST_HU = 180
LEAST_BLOOD_POOL_ML = 3.0
OFFSET_HU = 1024  # as scanners store it
SOFT_TISSUE_HU = 150  # on either side of water
AIR_TO_FAT_HU = (-1000, -80)


def checked_cta(image: Image) -> Image:
    """The image, with a note if it shows no contrast. Masks and rescaled images are refused."""
    sample = _sampled(image.values, image.grid.spacing_mm)[0]
    low, high = float(sample.min()), float(sample.max())
    if low >= 0 and len(np.unique(sample)) < FEWEST_INTENSITIES:
        raise InputError(
            f"{located(image.name)} has only a few distinct values, so it looks like a mask. Give the CTA itself."
        )
    if high - low < 50 or (low >= 0 and high <= 255):
        raise InputError(
            f"{located(image.name)} has values from {low:.3g} to {high:.3g}, so it is already scaled and not in "
            "Hounsfield units. Give the original CTA."
        )
    if _is_offset(sample):
        raise InputError(
            f"{located(image.name)} has its soft tissue near {OFFSET_HU} and nothing as low as fat, so its values "
            f"have an offset: the rescale intercept was not applied. Subtract {OFFSET_HU} to get Hounsfield units."
        )
    if blood_pool_ml(image.values, image.grid.spacing_mm) >= LEAST_BLOOD_POOL_ML:
        return image
    note = f"{image.name} has no blood pool above {CONTRAST_HU} HU. Without contrast, arteries cannot be segmented."
    return replace(image, notes=(*image.notes, note))


def blood_hu(values: np.ndarray, grid: Grid) -> float:
    """Of the brighter chambers, roughly; 0 with no contrast."""
    pool = _blood_pool(_sampled(values, grid.spacing_mm)[0])
    return float(np.percentile(pool, 75)) if pool.size else 0.0


def blood_pool_ml(values: np.ndarray, spacing_mm: np.ndarray) -> float:
    sample, steps = _sampled(values, spacing_mm)
    return float(_is_blood_pool(sample).sum() * np.prod(steps * spacing_mm) / 1000)


def blood_pool_indices(cta: Image) -> np.ndarray:
    """(N, 3): voxels a few mm apart, inside the aorta and the chambers that hold contrast."""
    sample, steps = _sampled(cta.values, cta.grid.spacing_mm)
    return np.argwhere(_is_blood_pool(sample)) * steps


def _sampled(values: np.ndarray, spacing_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = np.maximum(1, np.rint(SAMPLE_MM / spacing_mm)).astype(int)
    return values[:: steps[0], :: steps[1], :: steps[2]], steps


def _blood_pool(sample: np.ndarray) -> np.ndarray:
    return sample[_is_blood_pool(sample)]


def _is_blood_pool(sample: np.ndarray) -> np.ndarray:
    """Erosion drops cortical bone and noise, and leaves the aorta and the chambers."""
    return ndimage.binary_erosion(sample > CONTRAST_HU)


def _is_offset(sample: np.ndarray) -> bool:
    """Padding beyond the field of view may lie far below air, with or without the offset."""
    air_to_fat = np.mean((sample > AIR_TO_FAT_HU[0]) & (sample < AIR_TO_FAT_HU[1]))
    return bool(air_to_fat < 0.01 and np.mean(np.abs(sample - OFFSET_HU) < SOFT_TISSUE_HU) > 0.1)
