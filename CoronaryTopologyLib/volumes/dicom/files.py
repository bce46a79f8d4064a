"""The slices in a scan's files. SimpleITK reads a plain slice, and pydicom an enhanced file's frames."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError, require_extra
from ..formats import is_dicom
from ..itk import ItkFile
from .containers import DicomFile
from .slices import TAGS, Slice

ENHANCED_CT = ("1.2.840.10008.5.1.4.1.1.2.1", "1.2.840.10008.5.1.4.1.1.2.2")
NOT_SCANS = ("SEG", "RTDOSE")


def slices_in(files: Iterable[DicomFile]) -> tuple[list[Slice], list[Path]]:
    """Also the DICOM files that hold no image that can be read."""
    slices: list[Slice] = []
    unread = []
    for file in files:
        with file.on_disk() as path:
            try:
                metadata = ItkFile(path, "GDCMImageIO").metadata
            except InputError:
                unread += [file.path] * is_dicom(path)
                continue
        tags = {
            keyword: metadata.get(tag, "").strip(" \0").encode(errors="replace").decode()
            for keyword, tag in TAGS.items()
        }
        if tags["Modality"] in NOT_SCANS:
            continue
        if tags["NumberOfFrames"] in ("", "1") or metadata.get("0008|0016", "").strip(" \0") not in ENHANCED_CT:
            slices.append(Slice(file, tags, partial(_pixels, file)))
        else:
            slices += _frames(file, tags)
    return slices, unread


def _pixels(file: DicomFile) -> np.ndarray:
    with file.on_disk() as path:
        return ItkFile(path, "GDCMImageIO").pixels()[0]


def _frames(file: DicomFile, tags: dict[str, str]) -> list[Slice]:
    require_extra("dicom", "pydicom")
    from .enhanced import frames_of

    return frames_of(file, tags)
