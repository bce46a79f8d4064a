"""Capping the inlets and outlets that a surface for CFD is left open at."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from ..errors import InputError

WIDEST_MM = 60.0  # a dilated aorta
FLATNESS = 0.25  # the most that a rim strays from its plane, as a share of its spread along its length


def with_ends_capped(surface: Any, name: str) -> tuple[Any, int]:
    """A closed surface of triangles, and how many ends were open. Any other hole is refused."""
    points = vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).astype(np.int64).reshape(-1, 3)
    sides = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    _, first, uses = np.unique(sides[:, 0] * len(points) + sides[:, 1], return_index=True, return_counts=True)
    edges = sides[first[uses == 1]]
    if not len(edges):
        return surface, 0
    links = coo_array((np.ones(len(edges)), tuple(edges.T.astype(np.int32))), shape=(len(points), len(points)))
    _, rim_of = np.unique(connected_components(links, directed=False)[1][edges[:, 0]], return_inverse=True)
    rims = np.split(points[edges[np.argsort(rim_of)]], np.cumsum(np.bincount(rim_of))[:-1])
    if (np.bincount(edges.ravel()) % 2).any() or not all(_is_an_end(rim.reshape(-1, 3)) for rim in rims):
        raise InputError(
            f"{name} is not closed: {len(edges):,} edges lie on holes, and not all of those are a vessel's flat end. "
            "Close it, and save it again."
        )
    centres = [rim.mean(axis=(0, 1)) for rim in rims]
    fans = np.column_stack([edges, len(points) + rim_of])
    return _polydata(np.vstack([points, centres]), np.vstack([triangles, fans])), len(rims)


def _is_an_end(rim: np.ndarray) -> bool:
    along, _, across = np.linalg.svd(rim - rim.mean(axis=0), compute_uv=False)
    return bool(across <= FLATNESS * along and np.ptp(rim, axis=0).max() <= WIDEST_MM)


def _polydata(points: np.ndarray, triangles: np.ndarray) -> Any:
    corners, cells, surface = vtkPoints(), vtkCellArray(), vtkPolyData()
    corners.SetData(numpy_to_vtk(points, deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.ravel(), deep=True))
    surface.SetPoints(corners)
    surface.SetPolys(cells)
    return surface
