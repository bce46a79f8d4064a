"""The DICOM series that a SEG or a report refers to."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pydicom
from pydicom.uid import generate_uid

from .. import __version__
from ..errors import InputError
from ..input_names import located
from ..outputs import staged_file
from ..settings import Alignment
from ..volumes.alignment import aligned
from ..volumes.dicom.containers import DicomFile, may_hold_series
from ..volumes.dicom.enhanced import explained
from ..volumes.dicom.series import Series, find_series
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet

PRODUCT = "CoronaryTopology"
# DICOM wants these present even if they are empty, and anonymisers often drop them.
MAY_BE_EMPTY = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "ReferringPhysicianName",
    "PositionReferenceIndicator",
)
NEEDED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID", "FrameOfReferenceUID")


@dataclass(frozen=True, eq=False)
class Source:
    series: Series
    images: list[pydicom.Dataset]
    """The header of each slice, in the series' order; of an enhanced CT, the one header."""

    @classmethod
    def of(cls, series: Series) -> "Source":
        return cls(series, [_header(file) for file in dict.fromkeys(each.file for each in series.slices)])

    def placed(self, mask: Mask, align: Alignment = "world") -> Mask:
        """The mask on the series' grid."""
        grid = self.series.grid
        placed = aligned(mask, Mask(grid, VoxelSet.of([]), self.series.name), align)
        if not placed.grid.holds(placed.voxels.indices).all():
            raise InputError(
                f"Part of {located(mask.name)} lies outside {located(self.series.name)}. "
                "Check that they are of one scan."
            )
        return placed

    def save(self, dataset: pydicom.Dataset, path: str | PathLike[str]) -> None:
        if Path(path).resolve() in {each.path.resolve() for each in self.series.slices}:
            raise InputError(f"Writing {path} would overwrite a slice of the CTA. Choose another name.")
        with staged_file(Path(path)) as scratch:
            dataset.save_as(scratch, enforce_file_format=True)


def read_source(path: str | PathLike[str], series: str | None = None) -> Source:
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not may_hold_series(path):
        raise InputError(
            f"{path} is not DICOM. A SEG or a report refers to its images, so the CTA's DICOM series is needed."
        )
    return Source.of(find_series(path, series))


def new_series(number: int, what: str) -> dict[str, Any]:
    """The arguments that each of highdicom's objects takes."""
    return {
        "series_instance_uid": generate_uid(),
        "series_number": number,
        "series_description": f"{what} (research, not for clinical use)",
        "sop_instance_uid": generate_uid(),
        "instance_number": 1,
        "manufacturer": PRODUCT,
        "manufacturer_model_name": PRODUCT,
        "software_versions": __version__,
        "device_serial_number": "none",
        "specific_character_set": "ISO_IR 192",
    }


def _header(file: DicomFile) -> pydicom.Dataset:
    with file.on_disk() as path, explained(path):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        header.decode()
    if missing := [keyword for keyword in NEEDED if not header.get(keyword)]:
        raise InputError(f"{file.path} has no {missing[0]}, so nothing can refer to it. Export the series again.")
    for keyword in MAY_BE_EMPTY:
        if keyword not in header:
            setattr(header, keyword, "")
    return header
