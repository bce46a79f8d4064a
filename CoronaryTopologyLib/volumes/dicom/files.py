"""The slices in a folder's files. SimpleITK reads a plain slice, and pydicom an enhanced file's frames."""

from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError, require_extra
from ..formats import is_dicom, volume_ending
from ..itk import ItkFile
from .slices import TAGS, Slice

ENHANCED_CT = ("1.2.840.10008.5.1.4.1.1.2.1", "1.2.840.10008.5.1.4.1.1.2.2")
NOT_SCANS = ("SEG", "RTDOSE")


def slices_under(path: Path) -> tuple[list[Slice], list[Path]]:
    """From a file, or a folder at any depth; and the DICOM files that hold no image that can be read."""
    files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())
    slices: list[Slice] = []
    unread = []
    for file in files:
        if file != path and (volume_ending(file) or file.name.startswith("._") or file.name == "DICOMDIR"):
            continue
        try:
            metadata = ItkFile(file, "GDCMImageIO").metadata
        except InputError:
            unread += [file] * is_dicom(file)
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


def _pixels(file: Path) -> np.ndarray:
    return ItkFile(file, "GDCMImageIO").pixels()[0]


def _frames(file: Path, tags: dict[str, str]) -> list[Slice]:
    require_extra("dicom", "pydicom")
    from .enhanced import frames_of

    return frames_of(file, tags)
