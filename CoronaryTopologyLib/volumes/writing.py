"""Writing volumes on the grid, and in the axis order, that they came with."""

from pathlib import Path

import numpy as np

from ..outputs import staged_file
from .formats import NIFTI, format_of, volume_ending
from .grid import Grid
from .image import Image
from .label_map import LabelMap
from .mask import Mask


def write_mask(mask: Mask, path: Path, labels: np.ndarray | int = 1) -> None:
    """`labels` is one value for all voxels, or one for each."""
    write_label_map(LabelMap(mask, np.broadcast_to(labels, len(mask.voxels))), path)


def write_label_map(label_map: LabelMap, path: Path) -> None:
    """A .seg.nrrd keeps the labels' names too."""
    metadata = {}
    if volume_ending(path) == ".seg.nrrd":
        from .segments import segment_metadata

        metadata = segment_metadata(label_map)
    _write(label_map.to_stored_array(), label_map.mask.stored, path, metadata)


def write_image(image: Image, path: Path) -> None:
    _write(image.stored.array_from_las(image.values), image.stored, path, {})


def _write(array: np.ndarray, grid: Grid, path: Path, metadata: dict[str, str]) -> None:
    file_format = format_of(path)
    with staged_file(path) as target:
        scratch = target.with_suffix(target.suffix.lower())  # ITK writes an .MHA as .mhd
        if file_format == NIFTI:
            from .nifti import write_nifti

            write_nifti(array, grid, scratch)
        else:
            from .itk import write_itk

            write_itk(array, grid, scratch, file_format, metadata)
        scratch.rename(target)
