"""One vessel pulled straight. It is made in Slicer's own process, so that it never waits for the worker."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import vtk
from numpy.typing import ArrayLike
from vtk.util.numpy_support import numpy_to_vtk

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.settings import Artery, Position
from CoronaryTopologyLib.volumes.grid import as_position

from ..child.packed import Packed
from ..child.snapshot import Snapshot
from .sources import Source

if TYPE_CHECKING:
    from CoronaryTopologyLib.lumen.straightening import Frames
    from CoronaryTopologyLib.report.courses import Course

HALF_WIDTH_MM, OUTLINE_HALF_WIDTH_MM = 8.0, 4.5
AIR_HU = -1024
ON_IT_MM = 3.0


@dataclass(frozen=True, eq=False)
class StraightVessel:
    """N cross-sections from the ostium to the tip. Volumes are indexed along, y, x, with the axis at their middle."""

    result: Result
    course: "Course"
    frames: "Frames"

    @classmethod
    def through(cls, result: Result, position: Position | None, name: str | None) -> "StraightVessel | None":
        """With no position, the main artery of that name. None for a speck."""
        from CoronaryTopologyLib.lumen.straightening import Frames  # scipy is slow to load
        from CoronaryTopologyLib.report.courses import Courses

        courses = Courses(result)
        course = courses.through(position, name) if position else courses.main.get(cast(Artery, name))
        return cls(result, course, Frames.along(course.points_ras_mm)) if course else None

    @property
    def length_mm(self) -> float:
        return float(self.frames.distance_mm[-1])

    def section(self, along_mm: float) -> int:
        return round(np.clip(along_mm, 0, self.length_mm) / self.frames.step_mm)

    def position(self, along_mm: float) -> Position:
        return as_position(self.frames.centres_ras_mm[self.section(along_mm)])

    def passes(self, position: ArrayLike) -> bool:
        return bool(np.linalg.norm(self.frames.centres_ras_mm - position, axis=1).min() <= ON_IT_MM)

    @cached_property
    def diameters_mm(self) -> dict[str, np.ndarray]:
        """By whose they are: the `mask`'s, the `CT`'s and the `reader`'s. NaN where there is none."""
        line = self._centreline
        given = {"mask": line.radius_mm, "CT": line.ct and line.ct.radius_mm, "reader": line.settled_radius_mm}
        return {whose: 2 * self._along(radii_mm) for whose, radii_mm in given.items() if radii_mm is not None}

    @cached_property
    def ffrs(self) -> dict[str, np.ndarray]:
        """Also with a `stent`. NaN where there is no flow, or FFR is not read."""
        line = self._centreline
        given = {"mask": line.ffr, "CT": line.ct and line.ct.ffr, "stent": line.stented_ffr}
        read = self._along(line.read) == 1
        return {whose: np.where(read, self._along(ffr), np.nan) for whose, ffr in given.items() if ffr}

    @cached_property
    def ct_centres_mm(self) -> np.ndarray:
        """(N, 2): x and y of the middle of the CT's lumen."""
        assert self._centreline.ct is not None
        nowhere = (np.nan,) * 3
        centres = np.array([*(each or nowhere for each in self._centreline.ct.points_ras_mm), nowhere])[self._nodes]
        away_mm, frames = centres - self.frames.centres_ras_mm, self.frames
        return np.column_stack([(away_mm * axis).sum(axis=1) for axis in (frames.normals, frames.binormals)])

    def ct(self, cta: Source, frame: Source) -> np.ndarray:
        to_ras = cta.matrix_to(frame) @ cta.volume().affine
        return np.rint(self._resampled(cta.node.GetImageData(), to_ras, HALF_WIDTH_MM, AIR_HU)).astype(np.int16)

    def filled(self, packed: Packed) -> np.ndarray:
        """How much of each voxel a mask fills, from 0 to 1."""
        mask = replace(packed.unpacked(), file=None).to_mask()  # the worker has checked its file
        box, image = Snapshot.of_mask(mask, ""), vtk.vtkImageData()
        array = np.pad(box.array, 1)
        image.SetDimensions(array.shape)
        image.SetOrigin(-1, -1, -1)
        image.GetPointData().SetScalars(numpy_to_vtk(array.ravel("F"), True))
        margin = round((HALF_WIDTH_MM - OUTLINE_HALF_WIDTH_MM) / self.frames.step_mm)
        return np.pad(self._resampled(image, box.affine, OUTLINE_HALF_WIDTH_MM, 0), ((0,), (margin,), (margin,)))

    @property
    def _centreline(self) -> Any:
        assert self.result.centrelines is not None
        return self.result.centrelines.prediction

    @cached_property
    def _nodes(self) -> np.ndarray:
        """The prediction's at each section, or -1."""
        from scipy.spatial import KDTree

        nearest = KDTree(self.course.points_ras_mm).query(self.frames.centres_ras_mm)[1]
        held = np.isfinite(self.course.prediction.diameter_mm[nearest])
        nodes = np.full(len(nearest), -1)
        if held.any():
            nodes[held] = KDTree(self._centreline.points_ras_mm).query(self.course.points_ras_mm[nearest[held]])[1]
        return nodes

    def _along(self, values: list) -> np.ndarray:
        return np.array([*values, None], float)[self._nodes]

    def _resampled(self, image: Any, to_ras: np.ndarray, half_width_mm: float, outside: float) -> np.ndarray:
        """Section by section: each is flat, which VTK resamples several times as fast as it does a warp."""
        frames, side = self.frames, len(self.frames.offsets_mm(half_width_mm))
        to_ijk = np.tile(np.eye(4), (len(frames.normals), 1, 1))
        to_ijk[:, :3] = np.stack([frames.normals, frames.binormals, frames.tangents, frames.centres_ras_mm], axis=2)
        axes, reslice = vtk.vtkMatrix4x4(), vtk.vtkImageReslice()
        reslice.SetInputData(image)
        reslice.SetResliceAxes(axes)
        reslice.SetOutputOrigin(-half_width_mm, -half_width_mm, 0)
        reslice.SetOutputSpacing([frames.step_mm] * 3)
        reslice.SetOutputExtent(0, side - 1, 0, side - 1, 0, 0)
        reslice.SetOutputScalarType(vtk.VTK_FLOAT)
        reslice.SetInterpolationModeToLinear()
        reslice.SetBackgroundLevel(outside)
        reslice.SetEnableSMP(False)
        reslice.SetNumberOfThreads(1)
        values = np.empty((len(to_ijk), side * side), np.float32)
        for section, matrix in zip(values, (np.linalg.inv(to_ras) @ to_ijk).reshape(-1, 16).tolist(), strict=True):
            axes.DeepCopy(matrix)
            reslice.Update()
            section[:] = memoryview(reslice.GetOutput().GetPointData().GetScalars())
        return np.nan_to_num(values, nan=outside).reshape(-1, side, side)
