"""Polydata from arrays. A row of NaN breaks a line or a sleeve."""

from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

SIDES = 36


def polyline(points: np.ndarray) -> Any:
    first = _joined(points)
    polydata = _with_points(points)
    polydata.SetLines(_cells(np.column_stack([first, first + 1])))
    return polydata


def sleeve(centres: np.ndarray, radii_mm: np.ndarray) -> Any:
    """An open tube whose rings all lie across R, as the straightened vessel's sections do."""
    angles = 2 * np.pi * (np.arange(SIDES) + 0.5) / SIDES
    rings = centres[:, None] + radii_mm[:, None, None] * np.column_stack([0 * angles, np.cos(angles), np.sin(angles)])
    here, beside = (SIDES * _joined(rings[:, 0])[:, None] + np.roll(np.arange(SIDES), by) for by in (0, 1))
    polydata = _with_points(rings.reshape(-1, 3))
    polydata.SetPolys(_cells(np.stack([here, beside, beside + SIDES, here + SIDES], axis=-1).reshape(-1, 4)))
    return polydata


def balls(centres: list, radii_mm: list[float]) -> Any:
    sphere, glyphs, polydata = vtk.vtkSphereSource(), vtk.vtkGlyph3D(), _with_points(np.array(centres))
    sphere.SetRadius(1)
    sphere.SetThetaResolution(32 if len(centres) < 30 else 12)
    sphere.SetPhiResolution(sphere.GetThetaResolution())
    polydata.GetPointData().SetScalars(numpy_to_vtk(np.array(radii_mm), True))
    glyphs.SetSourceConnection(sphere.GetOutputPort())
    glyphs.SetInputData(polydata)
    glyphs.Update()
    return glyphs.GetOutput()


def _joined(points: np.ndarray) -> np.ndarray:
    """The points that are joined to the next."""
    return np.flatnonzero(np.isfinite(points[:-1] + points[1:]).all(axis=1))


def _with_points(points: np.ndarray) -> Any:
    """The unused ones are put among the rest, or they would stretch the bounds."""
    used = np.isfinite(points).all(axis=1)
    polydata, held = vtk.vtkPolyData(), vtk.vtkPoints()
    held.SetData(numpy_to_vtk(np.where(used[:, None], points, np.nan_to_num(points[used.argmax()])), True))
    polydata.SetPoints(held)
    return polydata


def _cells(corners: np.ndarray) -> Any:
    cells = vtk.vtkCellArray()
    cells.SetData(corners.shape[1], numpy_to_vtkIdTypeArray(corners.astype(np.int64).ravel(), True))
    return cells
