"""One slice of a scan, whether it has a file of its own or is a frame of an enhanced file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from .containers import DicomFile

# What differs between cardiac phases, or between slabs, the most telling first.
PHASE_TAGS = {
    "TemporalPositionIdentifier": "0020|0100",
    "TriggerTime": "0018|1060",
    "ImageComments": "0020|4000",
    "AcquisitionNumber": "0020|0012",
    "ScanOptions": "0018|0022",
}
TAGS = PHASE_TAGS | {
    "NominalPercentageOfCardiacPhase": "0020|9241",
    "ImageType": "0008|0008",
    "Modality": "0008|0060",
    "SeriesDescription": "0008|103e",
    "PatientID": "0010|0020",
    "StudyInstanceUID": "0020|000d",
    "FrameOfReferenceUID": "0020|0052",
    "SeriesInstanceUID": "0020|000e",
    "SeriesNumber": "0020|0011",
    "InstanceNumber": "0020|0013",
    "ImagePositionPatient": "0020|0032",
    "ImageOrientationPatient": "0020|0037",
    "NumberOfFrames": "0028|0008",
    "Rows": "0028|0010",
    "Columns": "0028|0011",
    "PixelSpacing": "0028|0030",
}


@dataclass(frozen=True, eq=False)
class Slice:
    file: DicomFile
    tags: dict[str, str]
    """Each of `TAGS` as DICOM writes it, or empty."""
    pixels: Callable[[], np.ndarray]
    """Rescaled, and indexed by row and column."""
    frame: int | None = None
    """Counted from 1, in an enhanced file."""

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def study(self) -> tuple[str, str]:
        """An anonymiser may give every study one UID, or every patient one ID."""
        return self.tags["PatientID"], self.tags["StudyInstanceUID"]

    @property
    def number(self) -> tuple[int, int]:
        """Of its file and its frame; 0 where there is none."""
        return int(self.tags["InstanceNumber"]) if self.tags["InstanceNumber"].isdecimal() else 0, self.frame or 0

    def numbers(self, keyword: str, count: int) -> np.ndarray:
        try:
            values = np.array(self.tags[keyword].split("\\"), float)
        except ValueError:
            values = np.empty(0)
        if len(values) != count or not np.isfinite(values).all():
            raise InputError(
                f"{self.path} has no usable {keyword} ({TAGS[keyword].replace('|', ',')}), so the slice cannot be "
                "placed. Export the series again, with its geometry."
            )
        return values

    @property
    def position_lps_mm(self) -> np.ndarray:
        return self.numbers("ImagePositionPatient", 3)

    @property
    def steps_lps_mm(self) -> np.ndarray:
        """(2, 3): from one column to the next, and from one row to the next."""
        return self.numbers("ImageOrientationPatient", 6).reshape(2, 3) * self.numbers("PixelSpacing", 2)[::-1, None]

    @property
    def size(self) -> tuple[int, int]:
        return int(self.numbers("Columns", 1)[0]), int(self.numbers("Rows", 1)[0])
