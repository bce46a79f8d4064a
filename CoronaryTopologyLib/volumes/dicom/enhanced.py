"""Multi-frame files, which keep each frame's tags in functional groups."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.multival import MultiValue
from pydicom.pixels import get_decoder, pixel_array

from ...errors import InputError, require_extra
from .containers import DicomFile
from .slices import TAGS, Slice


def frames_of(file: DicomFile, tags: dict[str, str]) -> list[Slice]:
    with file.on_disk() as path, explained(path):
        dataset = pydicom.dcmread(path, defer_size=None if file.member else "1 MB")
        frames = []
        for index, values in enumerate(frame_values(dataset)):
            own = {keyword: _text(values[keyword]) for keyword in TAGS if keyword in values}
            rescale = float(values.get("RescaleSlope", 1)), float(values.get("RescaleIntercept", 0))
            frames.append(Slice(file, tags | own, partial(_pixels, file.path, dataset, index, *rescale), index + 1))
        return frames


def frame_values(dataset: pydicom.Dataset) -> Iterator[dict[str, Any]]:
    """For each frame, the values in the shared groups and in its own, by keyword."""
    shared = (
        _flattened(dataset.SharedFunctionalGroupsSequence[0]) if dataset.get("SharedFunctionalGroupsSequence") else {}
    )
    return (shared | _flattened(groups) for groups in dataset.PerFrameFunctionalGroupsSequence)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """pydicom and highdicom parse lazily, and report a damaged file by any of these."""
    damage = (OSError, EOFError, ValueError, TypeError, LookupError, AttributeError, RuntimeError, struct.error)
    try:
        yield
    except (*damage, InvalidDicomError, BytesLengthException) as error:
        raise InputError(f"{path} is truncated or damaged, or cannot be decoded ({error}). Export it again.") from error


def _flattened(groups: pydicom.Dataset) -> dict[str, Any]:
    items = (group.value[0] for group in groups if group.VR == "SQ" and group.value)
    return {element.keyword: element.value for item in items for element in item if not element.is_empty}


def _text(value: Any) -> str:
    return "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value)


def _pixels(file: Path, dataset: pydicom.Dataset, index: int, slope: float, intercept: float) -> np.ndarray:
    with explained(file):
        if not get_decoder(dataset.file_meta.TransferSyntaxUID).is_available:
            require_extra("dicom", "gdcm")
        return pixel_array(dataset, index=index) * np.float32(slope) + np.float32(intercept)
