"""Writing volumes on the grid, and in the axis order, that they came with."""

from pathlib import Path

import numpy as np

from ..outputs import staged_file
from .formats import NIFTI, format_of
from .grid import Grid
from .image import Image
from .mask import Mask


def write_mask(mask: Mask, path: Path, labels: np.ndarray | int = 1) -> None:
    """`labels` is one value for all voxels, or one for each."""
    indices = mask.stored.indices_from_las(mask.voxels.indices)
    inside = mask.stored.holds(indices)
    array = np.zeros(mask.stored.shape, np.uint8, order="F")
    array[tuple(indices[inside].T)] = np.broadcast_to(labels, len(indices))[inside]
    _write(array, mask.stored, path)


def write_image(image: Image, path: Path) -> None:
    _write(image.stored.array_from_las(image.values), image.stored, path)


def _write(array: np.ndarray, grid: Grid, path: Path) -> None:
    file_format = format_of(path)
    with staged_file(path) as target:
        scratch = target.with_suffix(target.suffix.lower())  # ITK writes an .MHA as .mhd
        if file_format == NIFTI:
            from .nifti import write_nifti

            write_nifti(array, grid, scratch)
        else:
            from .itk import write_itk

            write_itk(array, grid, scratch, file_format)
        scratch.rename(target)
