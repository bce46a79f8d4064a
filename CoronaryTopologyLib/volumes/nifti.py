"""NIfTI files, streamed: ImageCAS stores each mask as 550 MB of float64."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip, isal_zlib
from nibabel.spatialimages import HeaderDataError

from ..errors import InputError
from .grid import Grid
from .stored import SLAB_VOXELS, StoredVolume, check_dtype, checked_grid

MM_PER_UNIT_CODE = {1: 1000.0, 3: 0.001}  # metres and microns
FORM_TOLERANCE_MM = 0.5  # a qform cannot hold the slight shear that an sform can


def open_nifti(path: Path) -> StoredVolume:
    with _opened(path) as stream:
        start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        version = nibabel.Nifti2Image if nibabel.Nifti2Header.may_contain_header(start) else nibabel.Nifti1Image
        if not version.header_class.may_contain_header(start):
            raise ValueError("it has no NIfTI header")
        stream.seek(0)
        image: Any = version.from_stream(stream)
        header, data = image.header, image.dataobj
        to_mm = np.diag([MM_PER_UNIT_CODE.get(int(header["xyzt_units"]) % 8, 1.0)] * 3 + [1.0])
        grid = checked_grid(image.shape, to_mm @ image.affine, str(path), channels=True)
        notes = _placement_notes(header, grid, to_mm, path)
    check_dtype(data.dtype, str(path))

    channels = math.prod(image.shape[3:])

    def slabs() -> Iterator[np.ndarray]:
        total = math.prod(grid.shape)
        with _opened(path) as stream:
            stream.seek(data.offset)
            for _, start in product(range(channels), range(0, total, SLAB_VOXELS)):
                size = min(SLAB_VOXELS, total - start) * data.dtype.itemsize
                raw = stream.read(size)
                if len(raw) < size:
                    raise EOFError("it ends before its last voxel")
                slab = np.frombuffer(raw, data.dtype)
                yield slab if (data.slope, data.inter) == (1, 0) else _scaled(slab, data.slope, data.inter)
            stream.read(1)  # gzip checks its checksum only at the end

    return StoredVolume(str(path), grid, slabs, notes=notes, channels=channels)


def write_nifti(array: np.ndarray, grid: Grid, path: Path, comment: str = "") -> None:
    image = nibabel.Nifti1Image(array, grid.affine)
    image.set_sform(grid.affine, "scanner")
    image.set_qform(grid.affine, "scanner")
    image.header.set_xyzt_units("mm")
    if comment:
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", comment.encode()))
    nibabel.save(image, path)


def _scaled(slab: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """nibabel stores float labels in integers by scaling them, which leaves each up to half a step off."""
    values = slab * float(slope) + float(intercept)
    if slab.dtype.kind == "f" or abs(slope) >= 0.5:
        return values
    whole = np.rint(values)
    return np.where(np.abs(values - whole) <= 0.51 * abs(slope), whole, values)


def _placement_notes(header: Any, grid: Grid, to_mm: np.ndarray, path: Path) -> tuple[str, ...]:
    if not header["sform_code"] and not header["qform_code"]:
        return (f"{path} records no orientation; its axes are taken to run Left, Anterior, Superior.",)
    if header["sform_code"] and header["qform_code"]:
        by_qform = Grid(grid.shape, to_mm @ header.get_qform())
        if np.abs(by_qform.corners_ras_mm - grid.corners_ras_mm).max() > FORM_TOLERANCE_MM:
            return (f"The sform and qform of {path} disagree. The sform is used; Slicer and ITK may use the qform.",)
    return ()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (OSError, EOFError, ValueError, isal_zlib.error, HeaderDataError) as error:  # type: ignore[misc]
        raise InputError(
            f"{path} is truncated, damaged or not a NIfTI image ({error}). Copy or export it again."
        ) from error
