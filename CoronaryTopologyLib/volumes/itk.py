"""NRRD, MetaImage and DICOM, through SimpleITK."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .grid import Grid
from .stored import StoredVolume, checked_grid

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


class ItkFile:
    """A file whose header has been read and whose voxels have not."""

    def __init__(self, path: Path, image_io: str) -> None:
        self.path = path
        self._reader = sitk.ImageFileReader()
        self._reader.SetImageIO(image_io)
        self._reader.SetFileName(str(path))
        with _explained(path):
            self._reader.ReadImageInformation()
        self.metadata: dict[str, str] = {key: self._reader.GetMetaData(key) for key in self._reader.GetMetaDataKeys()}

    def volume(self) -> StoredVolume:
        channels = self._reader.GetNumberOfComponents()
        shape = self._reader.GetSize() + ((channels,) if channels > 1 else ())
        checked_grid(shape, _affine(self._reader), str(self.path))
        grid, (array, *_) = self.layers()
        return StoredVolume.of_array(array, grid.affine, str(self.path))

    def layers(self) -> tuple[Grid, list[np.ndarray]]:
        """The grid, and one array on it for each component."""
        grid = checked_grid(self._reader.GetSize(), _affine(self._reader), str(self.path), cropped=True)
        with _explained(self.path):
            array = sitk.GetArrayFromImage(self._reader.Execute())
        return grid, list(array.reshape(*grid.shape[::-1], -1).T)


def open_dicom(folder: Path, series: str | None) -> StoredVolume:
    """One series of a folder, picked by its number, description or UID."""
    reader = sitk.ImageSeriesReader()
    with _explained(folder):
        files = {uid: reader.GetGDCMSeriesFileNames(str(folder), uid) for uid in reader.GetGDCMSeriesIDs(str(folder))}
    if not files:
        raise InputError(f"{folder} is a folder with no DICOM images directly in it. Give a file or a series' folder.")
    tags = {uid: ItkFile(Path(names[0]), "GDCMImageIO").metadata for uid, names in files.items()}
    titles = {uid: [tags[uid].get(tag, "").strip() for tag in ("0020|0011", "0008|103e")] for uid in files}
    picked = [uid for uid in files if series in (None, uid, *titles[uid])]
    if len(picked) != 1:
        listing = "".join(f"\n  {' '.join(titles[uid])} ({len(files[uid])} slices, UID {uid})" for uid in files)
        raise InputError(f"{folder} holds these series; pick one with --series and its number or UID:{listing}")
    reader.SetFileNames(files[picked[0]])
    reader.MetaDataDictionaryArrayUpdateOn()
    with _explained(folder):
        image = reader.Execute()
        positions = [reader.GetMetaData(plane, "0020|0032").split("\\") for plane in range(len(files[picked[0]]))]
    steps_mm = np.linalg.norm(np.diff(np.array(positions, float), axis=0), axis=1)
    if steps_mm.size and np.ptp(steps_mm) >= 0.25 * steps_mm.max():  # ITK would space the slices evenly anyway
        raise InputError(f"{folder} has missing slices or several phases in one series. Export one whole phase.")
    checked_grid((*image.GetSize(), image.GetNumberOfComponentsPerPixel()), _affine(image), str(folder))
    return StoredVolume.of_array(sitk.GetArrayFromImage(image).T, _affine(image), str(folder))


def write_itk(array: np.ndarray, grid: Grid, path: Path, image_io: str, metadata: dict[str, str]) -> None:
    lps = Grid(grid.shape, LPS_TO_RAS @ grid.affine)
    image = sitk.GetImageFromArray(array.T)
    image.SetSpacing(lps.spacing_mm.tolist())
    image.SetDirection(lps.directions.ravel().tolist())
    image.SetOrigin(lps.affine[:3, 3].tolist())
    for key, value in metadata.items():
        image.SetMetaData(key, value)
    try:
        sitk.WriteImage(image, str(path), useCompression=True, imageIO=image_io)
    except RuntimeError as error:
        raise OSError("ITK could not write the file") from error


def _affine(source: Any) -> np.ndarray:
    dimension = source.GetDimension()
    spatial = min(dimension, 3)
    axes = np.reshape(source.GetDirection(), (dimension, dimension)) * source.GetSpacing()
    affine = np.eye(4)
    affine[:spatial, :spatial] = axes[:spatial, :spatial]
    affine[:spatial, 3] = source.GetOrigin()[:spatial]
    return LPS_TO_RAS @ affine


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"{path} is truncated, damaged or not an image. Copy or export it again.") from error
