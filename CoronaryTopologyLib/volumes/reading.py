"""The one place where files come in. Each format's library is imported when a file needs it."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from ..errors import InputError
from .formats import NIFTI, format_of
from .image import Image
from .label_map import LabelMap
from .mask import Mask
from .stored import StoredVolume


def read_mask(path: str | PathLike[str], *, labels: Collection[int] = (), segment: str | None = None) -> Mask:
    """Read a label map or a probability map from NIfTI, NRRD or MetaImage.

    By default every voxel that is not zero is foreground. `labels` picks label values, and `segment` picks a
    segment of a Slicer .seg.nrrd by name. Raises `InputError` if the file is not a readable 3D mask.
    """
    return read_label_map(path, labels=labels, segment=segment).mask


def read_label_map(path: str | PathLike[str], *, labels: Collection[int] = (), segment: str | None = None) -> LabelMap:
    """As `read_mask`, with each voxel's label and the names that the file gives them."""
    path = _existing(path)
    if format_of(path) != NIFTI:
        from .itk import ItkFile
        from .segments import is_segmentation, read_segments

        if is_segmentation(file := ItkFile(path, format_of(path))):
            return read_segments(file, labels, segment)
    if segment is not None:
        raise InputError(f"{path} has no named segments; only a .seg.nrrd does. Pick by value with --label.")
    return LabelMap.of(open_volume(path), labels)


def read_cta(path: str | PathLike[str], *, series: str | None = None) -> Image:
    """Read a CT angiogram in HU from a file or a DICOM folder, in which `series` picks one of several."""
    from .cta import checked_cta

    return checked_cta(Image.of(open_volume(path, series=series)))


def open_volume(path: str | PathLike[str], *, series: str | None = None) -> StoredVolume:
    path = _existing(path)
    if not path.is_dir() and format_of(path) == NIFTI:
        from .nifti import open_nifti

        return open_nifti(path)
    from .itk import ItkFile, open_dicom

    return open_dicom(path, series) if path.is_dir() else ItkFile(path, format_of(path)).volume()


def _existing(path: str | PathLike[str]) -> Path:
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return Path(path)
