"""Writing volumes on the grid, and in the axis order, that they came with."""

from pathlib import Path

import numpy as np

from ..outputs import staged_file
from .formats import NIFTI, format_of, volume_ending
from .grid import Grid
from .image import Image
from .label_map import LabelMap
from .mask import Mask
from .provenance import Provenance
from .provenance_files import as_lines


def write_mask(mask: Mask, path: Path, labels: np.ndarray | int = 1) -> None:
    """`labels` is one value for all voxels, or one for each."""
    write_label_map(LabelMap(mask, np.broadcast_to(labels, len(mask.voxels))), path)


def write_label_map(label_map: LabelMap, path: Path) -> None:
    """A .seg.nrrd keeps the labels' names too."""
    array, mask = label_map.to_stored_array(), label_map.mask
    if volume_ending(path) == ".seg.nrrd":
        from .segments import segment_metadata

        _write(array, mask.stored, path, Provenance(), segment_metadata(label_map))  # each segment has the provenance
    else:
        _write(array, mask.stored, path, mask.provenance, {})


def write_image(image: Image, path: Path, provenance: Provenance = Provenance()) -> None:  # noqa: B008 (frozen)
    """A probability map can be read as a mask, so give it that mask's `provenance`."""
    _write(image.stored.array_from_las(image.values), image.stored, path, provenance, {})


def _write(array: np.ndarray, grid: Grid, path: Path, provenance: Provenance, metadata: dict[str, str]) -> None:
    file_format = format_of(path)
    with staged_file(path) as target:
        scratch = target.with_suffix(target.suffix.lower())  # ITK writes an .MHA as .mhd
        if file_format == NIFTI:
            from .nifti import write_nifti

            write_nifti(array, grid, scratch, as_lines(provenance) if provenance else "")
        else:
            from .itk import write_itk

            write_itk(array, grid, scratch, file_format, metadata | provenance.to_fields())
        scratch.rename(target)
