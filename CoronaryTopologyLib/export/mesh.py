"""A smooth triangle mesh round a set of voxels, as wide as they are everywhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from ..volumes.grid import Grid
from ..volumes.voxels import VoxelSet

SMOOTHING_ROUNDS = 12
RESTORING_RINGS = 6  # the mean offset is kept over this many steps of diffusion, some two voxels
SAG = 0.5  # flat triangles cut inside a curved wall; fitted on tubes, as a share of a vertex's rise over its neighbours


@dataclass(frozen=True, eq=False)
class Mesh:
    points_mm: np.ndarray
    triangles: np.ndarray
    """(T, 3), anticlockwise from outside."""

    @cached_property
    def neighbours(self) -> csr_array:
        pairs = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        directed = csr_array((np.ones(len(pairs[0])), pairs), shape=(len(self.points_mm),) * 2)
        return ((directed + directed.T) > 0).astype(float)

    @property
    def area_vectors_mm2(self) -> np.ndarray:
        first, second, third = (self.points_mm[corner] for corner in self.triangles.T)
        return np.cross(second - first, third - first) / 2

    def pieces_of(self, vertices: np.ndarray) -> np.ndarray:
        """For each of these vertices, its piece of the part of the mesh that they make."""
        return connected_components(self.neighbours[vertices][:, vertices], directed=False)[1]

    def only(self, triangles: np.ndarray) -> "Mesh":
        used, renumbered = np.unique(self.triangles[triangles], return_inverse=True)
        return Mesh(self.points_mm[used], renumbered.reshape(-1, 3))


def mesh_of(voxels: VoxelSet, grid: Grid) -> Mesh:
    """Marching cubes puts a vertex on each exposed face of a voxel."""
    corner = voxels.indices.min(axis=0) - 1
    box = np.zeros(voxels.indices.max(axis=0) - corner + 2, np.uint8, order="F")
    box[tuple((voxels.indices - corner).T)] = 2
    image = vtkImageData()
    image.SetDimensions(*box.shape)
    image.GetPointData().SetScalars(numpy_to_vtk(box.ravel("F")))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 1)
    contour.ComputeNormalsOff()
    contour.Update()
    points = grid.to_ras(vtk_to_numpy(contour.GetOutput().GetPoints().GetData()) + corner)
    triangles = vtk_to_numpy(contour.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3)
    mesh = Mesh(points, triangles.copy())
    is_outward = np.sum(mesh.area_vectors_mm2 * points[triangles[:, 0]]) > 0
    return mesh if is_outward else Mesh(points, triangles[:, ::-1].copy())


def smoothed(mesh: Mesh) -> Mesh:
    """Averaging alone shrinks a tube, and a throat most. So each round gives back what its surroundings have lost."""
    count = len(mesh.points_mm)
    mean_around = csr_array(mesh.neighbours / mesh.neighbours.sum(axis=1)[:, None])
    corners = mesh.triangles.ravel(), np.repeat(np.arange(len(mesh.triangles)), 3)
    triangles_at = csr_array((np.ones(len(corners[0])), corners), shape=(count, len(mesh.triangles)))
    points = mesh.points_mm
    for _ in range(SMOOTHING_ROUNDS):
        inward = mean_around @ points - points
        points = points + inward / 2
        normals = triangles_at @ Mesh(points, mesh.triangles).area_vectors_mm2
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-12)
        lost = np.sum((mesh.points_mm - points - SAG * inward) * normals, axis=1)
        for _ in range(RESTORING_RINGS):
            lost = mean_around @ lost
        points = points + lost[:, None] * normals
    return Mesh(points, mesh.triangles)
