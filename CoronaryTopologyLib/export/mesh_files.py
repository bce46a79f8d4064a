"""A mesh with named faces, in the two forms that solvers read. Points are LPS, and face ids count from 1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from ..outputs import FileSet, Signature
from .mesh import Mesh

FACET = "facet normal %.4f %.4f %.4f\n outer loop\n" + "  vertex %.5f %.5f %.5f\n" * 3 + " endloop\nendfacet\n"


def surface_files(path: Path, inputs: Sequence[Path | None] = ()) -> FileSet:
    """The surface that the user named, and its conditions."""
    conditions = Signature(path.with_suffix(".json"), b'"coronary-topology surface"')
    return FileSet(path, inputs=inputs, signature=conditions, named_by_user=True)


def stl_text(mesh: Mesh, face_ids: np.ndarray, names: list[str]) -> str:
    """A solid for each face, which only the text form of STL can hold. OpenFOAM makes a patch of each."""
    areas = mesh.area_vectors_mm2
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    rows = np.column_stack([normals, mesh.points_mm[mesh.triangles].reshape(-1, 9)])
    return "".join(
        f"solid {name}\n{''.join(FACET % tuple(row) for row in rows[face_ids == number].tolist())}endsolid {name}\n"
        for number, name in enumerate(names, 1)
    )


def vtp_text(mesh: Mesh, face_ids: np.ndarray, names: list[str]) -> str:
    """ModelFaceID is the array in which SimVascular keeps a model's faces."""
    points, triangles, polydata = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(mesh.points_mm, deep=True))
    triangles.SetData(3, numpy_to_vtkIdTypeArray(mesh.triangles.astype(np.int64).ravel(), deep=True))
    polydata.SetPoints(points)
    polydata.SetPolys(triangles)
    ids = numpy_to_vtk(face_ids.astype(np.int32), deep=True)
    ids.SetName("ModelFaceID")
    polydata.GetCellData().SetScalars(ids)
    for title, values in (("FaceNames", names), ("SPACE", ["LPS"])):
        array = vtkStringArray()
        array.SetName(title)
        for value in values:
            array.InsertNextValue(value)
        polydata.GetFieldData().AddArray(array)
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(polydata)
    writer.WriteToOutputStringOn()  # VTK would log a failure to write instead of raising it
    writer.Write()
    return writer.GetOutputString()
