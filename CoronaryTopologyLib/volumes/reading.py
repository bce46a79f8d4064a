"""The one place where files come in. Each format's library is imported when a file needs it."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from ..errors import InputError, require_extra
from ..input_names import InputName, without_folders
from .dicom.containers import may_hold_series
from .formats import NIFTI, SURFACES, format_of, is_dicom
from .image import Image
from .label_map import LabelMap
from .limits import within_memory
from .mask import Mask
from .provenance_files import provenance_of_file
from .stored import StoredVolume
from .tissues import Picker, arteries_among, muscle_among

Volume = TypeVar("Volume", Mask, Image)


def read_mask(path: str | PathLike[str], *, labels: Collection[int] = (), segment: str | None = None) -> Mask:
    """Read a label map or a probability map from NIfTI, NRRD, MetaImage, DICOM SEG or nnU-Net's .npz, or a closed
    surface from STL or VTP.

    By default every voxel that is not zero is foreground, but for segments that are named as plaque, wall, muscle or
    the like. `labels` picks label values, and `segment` picks a segment of a Slicer .seg.nrrd or a SEG by name.
    Raises `InputError` if the file is not a readable 3D mask.
    """
    return read_label_map(path, labels=labels, segment=segment).mask


def read_myocardium(path: str | PathLike[str], *, labels: Collection[int] = (), segment: str | None = None) -> Mask:
    """As `read_mask`, but of several segments it takes those that are named as muscle."""
    return read_label_map(path, labels=labels, segment=segment, by_name=muscle_among).mask


def read_label_map(
    path: str | PathLike[str],
    *,
    labels: Collection[int] = (),
    segment: str | None = None,
    by_name: Picker = arteries_among,
) -> LabelMap:
    """As `read_mask`, with each voxel's label and the names that the file gives them."""
    with within_memory(str(path)):
        found = _read_label_map(_existing(path), labels, segment, by_name)
    return replace(found, mask=_named(found.mask, Path(path)).with_provenance(provenance_of_file(Path(path))))


def _read_label_map(path: Path, labels: Collection[int], segment: str | None, by_name: Picker) -> LabelMap:
    ending = path.suffix.lower()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the mask's own file.")
    if is_dicom(path):
        require_extra("dicom", "pydicom")
        from .dicom.seg import read_seg
        from .segments import Wanted

        return read_seg(path, Wanted(labels, segment, by_name))
    if ending not in (*SURFACES, ".npz") and format_of(path) != NIFTI:
        from .itk import ItkFile
        from .segments import Wanted, is_segmentation, read_segments

        if is_segmentation(file := ItkFile(path, format_of(path))):
            return read_segments(file, Wanted(labels, segment, by_name))
    if segment is not None:
        raise InputError(
            f"{path} has no named segments; only a .seg.nrrd or a DICOM SEG does. Pick by value with --label."
        )
    if ending in SURFACES:
        from .surfaces import read_surface

        return read_surface(path, labels)
    if ending == ".npz":
        from .nnunet import mask_beside, read_probabilities

        return read_probabilities(path, read_mask(mask_beside(path)), labels)
    return LabelMap.of(open_volume(path), labels)


def read_cta(path: str | PathLike[str], *, series: str | None = None) -> Image:
    """Read a CT angiogram in HU from a file, or a DICOM folder or zip in which `series` picks a series or a phase."""
    from .cta import checked_cta

    with within_memory(str(path)):
        return checked_cta(_named(Image.of(open_volume(path, series=series)), Path(path)))


def open_volume(path: str | PathLike[str], *, series: str | None = None) -> StoredVolume:
    path = _existing(path)
    if may_hold_series(path):
        from .dicom.series import find_series

        return find_series(path, series).volume()
    if format_of(path) == NIFTI:
        from .nifti import open_nifti

        return open_nifti(path)
    from .itk import ItkFile

    return ItkFile(path, format_of(path)).volume()


def _named(volume: Volume, path: Path) -> Volume:
    """A reader calls a file by its path, for its errors. What it returns may end in a report."""
    name = volume.name if isinstance(volume.name, InputName) else InputName.of(path)
    volume = replace(volume, name=name, notes=tuple(without_folders(each, [path]) for each in volume.notes))
    if isinstance(volume, Mask):
        doubts = tuple(without_folders(each, [path]) for each in volume.earlier_doubts)
        probability = volume.probability and _named(volume.probability, path)
        return replace(volume, earlier_doubts=doubts, probability=probability)
    return volume


def _existing(path: str | PathLike[str]) -> Path:
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return Path(path)
