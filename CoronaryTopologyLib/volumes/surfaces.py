"""A surface in STL or VTP, filled with voxels."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkObject
from vtkmodules.vtkFiltersCore import (
    vtkCleanPolyData,
    vtkPolyDataConnectivityFilter,
    vtkTriangleFilter,
)
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from ..errors import InputError
from .grid import LPS_TO_RAS, Grid
from .label_map import LabelMap
from .limits import MAX_MASK_VOXELS, check_foreground, check_grid
from .mask import Mask
from .open_ends import with_ends_capped
from .voxels import VoxelSet, keys_of

SPACING_MM = 0.25
EXTENT_MM = (2.0, 400.0)  # outside this, it is in metres or microns
SHORTEST_TREE_MM = 25.0  # a heart in centimetres is about 15 long
MOST_SHELLS = 500
PLANES_AT_ONCE = 64


def read_surface(path: Path, labels: Collection[int]) -> LabelMap:
    if set(labels) - {1}:
        raise InputError(f"{path} is a surface, so it has no labels to pick from.")
    surface, space = _triangles(path)
    low, high = np.reshape(surface.GetBounds(), (3, 2)).T
    extent_mm = float((high - low).max())
    if not EXTENT_MM[0] <= extent_mm <= EXTENT_MM[1]:
        raise InputError(f"{path} is {extent_mm:.3g} units across, so it is not a heart in mm. Scale it to mm.")
    surface, ends = with_ends_capped(surface, str(path))
    # Off the round numbers, on which the flat faces of a drawn surface lie.
    origin = (np.floor(low / SPACING_MM) - 1.499) * SPACING_MM
    affine = np.diag([SPACING_MM] * 3 + [1.0])
    affine[:3, 3] = origin
    shape = tuple(int(side) + 3 for side in (high - origin) / SPACING_MM)
    grid = Grid(shape, affine if space == "RAS" else LPS_TO_RAS @ affine)
    check_grid(grid, str(path))
    keys, count = [np.empty(0, np.int64)], 0
    for shell in _shells(surface, path):
        for indices in _inside(shell, origin):
            check_foreground(count := count + len(indices), str(path), MAX_MASK_VOXELS)
            keys.append(keys_of(grid.indices_to_las(indices)))
    note = f"{path} is a surface, and is filled with voxels of {SPACING_MM} mm."
    if ends:
        note += f" Its open ends are capped: {ends:,}."
    if space is None:
        note += " It does not name its coordinates, so they are taken as LPS, as in Slicer."
    small = f"{path} is only {extent_mm:.0f} units across, so it may be in cm and not in mm"
    mask = Mask(grid, VoxelSet.of_keys(np.concatenate(keys)), str(path), (note,), may_be_ras=space is None)
    mask = replace(mask, earlier_doubts=(small,)) if extent_mm < SHORTEST_TREE_MM else mask
    return LabelMap(mask, np.ones(len(mask.voxels), np.uint8))


def _triangles(path: Path) -> tuple[Any, str | None]:
    """Its triangles, and RAS or LPS if the file says which, in the way that Slicer does."""
    is_stl = path.suffix.lower() == ".stl"
    reader: Any = vtkSTLReader() if is_stl else vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    displayed = vtkObject.GetGlobalWarningDisplay()
    vtkObject.GlobalWarningDisplayOff()
    reader.Update()
    vtkObject.SetGlobalWarningDisplay(displayed)
    surface = _through(vtkTriangleFilter(), _through(vtkCleanPolyData(), reader.GetOutput()))
    is_whole = surface.GetNumberOfPolys() and np.isfinite(vtk_to_numpy(surface.GetPoints().GetData())).all()
    if not is_whole or (is_stl and _ends_early(path)):
        raise InputError(f"{path} is truncated or damaged, or holds no surface. Copy or export it again.")
    field = reader.GetOutput().GetFieldData().GetAbstractArray("SPACE")
    said = str(reader.GetHeader()) if is_stl else f"SPACE={field.GetVariantValue(0).ToString()}" if field else ""
    return surface, next((space for space in ("RAS", "LPS") if f"SPACE={space}" in said), None)


def _ends_early(stl: Path) -> bool:
    """VTK reads what there is of a truncated file, and the break could pass for open ends."""
    content = stl.read_bytes()
    stated_size = 84 + 50 * int.from_bytes(content[80:84], "little")
    return len(content) < stated_size and b"endsolid" not in content[-400:].lower()


def _shells(surface: Any, path: Path) -> Iterator[Any]:
    """One by one, since the stencil would leave out where two of them overlap."""
    regions = vtkPolyDataConnectivityFilter()
    regions.SetExtractionModeToAllRegions()
    _through(regions, surface)
    count = regions.GetNumberOfExtractedRegions()
    if count > MOST_SHELLS:
        raise InputError(f"{path} has {count:,} separate surfaces, and the limit is {MOST_SHELLS}. Remove the specks.")
    regions.SetExtractionModeToSpecifiedRegions()
    for region in range(count):
        regions.InitializeSpecifiedRegionList()
        regions.AddSpecifiedRegion(region)
        yield _through(vtkCleanPolyData(), _through(regions, surface))


def _inside(shell: Any, origin: np.ndarray) -> Iterator[np.ndarray]:
    """The indices of the voxels whose centres it encloses, a few planes at a time."""
    low, high = np.rint((np.reshape(shell.GetBounds(), (3, 2)).T - origin) / SPACING_MM).astype(int)
    for first in range(low[2], high[2] + 1, PLANES_AT_ONCE):
        corner, last = np.array([*low[:2], first]), np.array([*high[:2], min(first + PLANES_AT_ONCE - 1, high[2])])
        stencil = vtkPolyDataToImageStencil()
        stencil.SetOutputOrigin(*origin)
        stencil.SetOutputSpacing(*[SPACING_MM] * 3)
        stencil.SetOutputWholeExtent(*np.column_stack([corner, last]).ravel().tolist())
        image = _through(vtkImageStencilToImage(), _through(stencil, shell))
        at = np.flatnonzero(vtk_to_numpy(image.GetPointData().GetScalars()))
        yield corner + np.column_stack(np.unravel_index(at, last - corner + 1, "F"))


def _through(step: Any, data: Any) -> Any:
    step.SetInputData(data)
    step.Update()
    return step.GetOutput()
