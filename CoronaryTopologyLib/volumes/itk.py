"""NRRD, MetaImage and DICOM slices, through SimpleITK."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .ascii_paths import readable, writable
from .grid import LPS_TO_RAS, Grid
from .stored import StoredVolume, checked_grid


class ItkFile:
    """A file whose header has been read and whose voxels have not."""

    def __init__(self, path: Path, image_io: str) -> None:
        self.path = path
        self._reader = sitk.ImageFileReader()
        self._reader.SetImageIO(image_io)
        with self._opened():
            self._reader.ReadImageInformation()
        self.metadata: dict[str, str] = {key: self._reader.GetMetaData(key) for key in self._reader.GetMetaDataKeys()}

    def volume(self) -> StoredVolume:
        channels = self._reader.GetNumberOfComponents()
        shape = self._reader.GetSize() + ((channels,) if channels > 1 else ())
        grid = checked_grid(shape, _affine(self._reader), str(self.path), channels=True)
        array = self.pixels()
        return StoredVolume.of_array(
            np.moveaxis(array.T, 0, -1) if channels > 1 else array.T, grid.affine, str(self.path)
        )

    def pixels(self) -> np.ndarray:
        """Indexed k, j, i, and then by component if there are several."""
        with self._opened():
            return sitk.GetArrayFromImage(self._reader.Execute())

    def layers(self) -> tuple[Grid, list[np.ndarray]]:
        """The grid, and one array on it for each component."""
        grid = checked_grid(self._reader.GetSize(), _affine(self._reader), str(self.path), cropped=True)
        return grid, list(self.pixels().reshape(*grid.shape[::-1], -1).T)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        try:
            with readable(self.path) as path:
                self._reader.SetFileName(str(path))
                yield
        except (RuntimeError, OSError) as error:
            raise InputError(f"{self.path} is truncated, damaged or not an image. Copy or export it again.") from error


def write_itk(array: np.ndarray, grid: Grid, path: Path, image_io: str, metadata: dict[str, str]) -> None:
    lps = Grid(grid.shape, LPS_TO_RAS @ grid.affine)
    image = sitk.GetImageFromArray(array.T)
    image.SetSpacing(lps.spacing_mm.tolist())
    image.SetDirection(lps.directions.ravel().tolist())
    image.SetOrigin(lps.affine[:3, 3].tolist())
    for key, value in metadata.items():
        image.SetMetaData(key, value)
    try:
        with writable(path) as target:
            sitk.WriteImage(image, str(target), useCompression=True, imageIO=image_io)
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
