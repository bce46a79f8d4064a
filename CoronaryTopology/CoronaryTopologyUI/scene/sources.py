"""The inputs: a volume or a segmentation, or one label or segment of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.volumes.dicom.geometry import TOLERANCE_MM
from CoronaryTopologyLib.volumes.formats import is_dicom
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.limits import MAX_LABELS
from CoronaryTopologyLib.volumes.provenance import Provenance
from CoronaryTopologyLib.volumes.stored import checked_grid
from CoronaryTopologyLib.volumes.tissues import arteries_among, left_out_note

from ..child.packed import Packed
from ..child.snapshot import Snapshot, shifted
from . import provenance

LABELMAP = slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName()
FULL_GEOMETRY = slicer.vtkSegmentationConverter.GetReferenceImageGeometryParameterName()
NOTES = "CoronaryTopology.notes."
DOUBTS = "CoronaryTopology.doubts."
_MEASURED: dict[tuple, tuple[list[int], Any]] = {}


@dataclass(frozen=True)
class Source:
    node: Any
    part: str = ""
    """A segment's ID or a label's value; empty for all of them."""

    @classmethod
    def whole(cls, node: Any) -> "Source":
        """A lone segment is named, so that one added later does not join it."""
        segments = list(cls(node).parts()) if cls(node).is_segmentation else []
        return cls(node, segments[0] if len(segments) == 1 else "")

    @property
    def is_segmentation(self) -> bool:
        return self.node.IsA("vtkMRMLSegmentationNode")

    @property
    def exists(self) -> bool:
        if self.node.GetScene() is None:
            return False
        return not (self.is_segmentation and self.part) or self.part in self.parts()

    @property
    def name(self) -> str:
        parts = self.parts()
        return parts[self.part] if self.part in parts and len(parts) > 1 else self.node.GetName()

    def parts(self) -> dict[str, str]:
        """The name of each segment or label."""
        if self.is_segmentation:
            segmentation = self.node.GetSegmentation()
            return {each: segmentation.GetSegment(each).GetName() for each in segmentation.GetSegmentIDs()}
        if self.node.IsA("vtkMRMLLabelMapVolumeNode") and self.node.GetImageData():
            return {str(label): f"Label {label}" for label in self._remembered(_labels)}
        return {}

    def merged_parts(self) -> dict[str, str]:
        """The parts that make up this input. As in a file, plaque, wall and chambers are not merged into arteries."""
        parts = self.parts()
        return {self.part: parts.get(self.part, "")} if self.part else arteries_among(parts) or parts

    def provenance(self) -> Provenance:
        provenance.adopt(self.node, self.parts(), self.file)
        return provenance.of(self.node, self.merged_parts())

    def packed(self, frame: "Source | None" = None) -> Packed:
        """As a mask, in the coordinates of `frame` or its own. Nothing is resampled for a transform."""
        made, notes = self.provenance(), self._kept(NOTES)
        if not self.part and self.merged_parts() != self.parts():
            notes += (left_out_note(self.name, self.parts(), self.merged_parts()),)
        packed = self._remembered(_packed)
        values = replace(
            packed.values, name=self.name, notes=notes, doubts=self._kept(DOUBTS), file=self.file, provenance=made
        )
        return replace(packed, values=values.moved(self.matrix_to(frame or self)))

    def volume(self) -> Snapshot:
        if self.node.GetImageData() is None:
            raise InputError(f"{self.name} holds no image.")
        if self.node.GetImageData().GetNumberOfScalarComponents() > 1:
            raise InputError(f"{self.name} has several channels. Give a volume with one number per voxel.")
        array, matrix = slicer.util.arrayFromVolume(self.node).T, vtk.vtkMatrix4x4()
        self.node.GetIJKToRASMatrix(matrix)
        grid = checked_grid(array.shape, slicer.util.arrayFromVTKMatrix(matrix), self.name)
        return Snapshot(self.name, array == int(self.part) if self.part else array, grid.affine, file=self.file)

    def as_cta(self, frame: "Source") -> Snapshot:
        return replace(self.volume(), notes=self._kept(NOTES)).moved(self.matrix_to(frame))

    def cta_fingerprint(self, frame: "Source") -> list[float]:
        """From a sample of the values and the box's corners, which Slicer's reversing an axis does not change."""
        total, corners = self._remembered(_sampled)
        matrix = self.matrix_to(frame)
        corners = corners @ matrix[:3, :3].T + matrix[:3, 3]
        return [total, *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()]

    def keep_notes(self, snapshot: Snapshot) -> "Source":
        """What reading or segmenting had to say becomes a warning of every later result."""
        self.node.SetAttribute(NOTES + self.part, json.dumps(snapshot.notes))
        self.node.SetAttribute(DOUBTS + self.part, json.dumps(snapshot.doubts))
        provenance.add(self.node, [self.part] if self.part else self.parts(), snapshot.provenance)
        return self

    def fingerprint(self, frame: "Source") -> list[float]:
        """Numbers that change when the voxels, or their place in `frame`, do."""
        packed = self._remembered(_packed)
        affine = packed.values.affine if len(packed.values.array) else np.eye(4)
        return [packed.checksum, *(self.matrix_to(frame) @ affine).ravel().tolist()]

    @property
    def file(self) -> Path | None:
        storage = self.node.GetStorageNode()
        return Path(storage.GetFullNameFromFileName()) if storage and storage.GetFileName() else None

    @property
    def files(self) -> tuple[Path, ...]:
        """Where its voxels came from, by Slicer's reader or by ours, and where Slicer has saved them."""
        return tuple(filter(None, (self.file, *getattr(self.node, "came_from", ()))))

    def came_from(self, *files: Path | None) -> None:
        """A Python attribute lasts as long as its node. One of MRML would save the path, which may name a patient."""
        self.node.came_from = files

    @property
    def dicom_paths(self) -> list[Path]:
        """The files or the folder that a volume was read from, if it is DICOM and they are still there."""
        uids, database = self.node.GetAttribute("DICOM.instanceUIDs") or "", getattr(slicer, "dicomDatabase", None)
        files = [Path(database.fileForInstance(uid)) for uid in dict.fromkeys(uids.split())] if database else []
        if files and all(file.is_file() for file in files):
            return files
        return [self.file.parent] if self.file and is_dicom(self.file) else []

    def _kept(self, prefix: str) -> tuple[str, ...]:
        return tuple(json.loads(self.node.GetAttribute(prefix + self.part) or "[]"))

    def _remembered(self, measure: Callable[["Source"], Any]) -> Any:
        """The panel asks at every refresh, and a pass over the voxels is only due after an edit."""
        if self.is_segmentation:
            segments = self.node.GetSegmentation()
            stores = [segments, *(segments.GetLayerDataObject(n) for n in range(segments.GetNumberOfLayers()))]
        else:
            stores = [self.node, self.node.GetImageData()]
        key, version = (measure, self.node.GetID(), self.part), [each.GetMTime() for each in stores if each]
        version += map(hash, self.merged_parts()) if self.is_segmentation else ()  # a new name can change them
        if key not in _MEASURED or _MEASURED[key][0] != version:
            for deleted in [each for each in _MEASURED if not slicer.mrmlScene.GetNodeByID(each[1])]:
                del _MEASURED[deleted]
            _MEASURED[key] = version, measure(self)
        return _MEASURED[key][1]

    def _segments(self) -> Snapshot:
        """Cut to its foreground's box. The n-th of the chosen segments gets the value n."""
        segmentation, image = self.node.GetSegmentation(), slicer.vtkOrientedImageData()
        if segmentation.GetNumberOfSegments() and not segmentation.ContainsRepresentation(LABELMAP):
            self.node.CreateBinaryLabelmapRepresentation()
        if self.part:  # merging even one segment takes far longer than reading its layer
            image = self.node.GetBinaryLabelmapInternalRepresentation(self.part) or image
        elif segmentation.GetNumberOfSegments():
            chosen = vtk.vtkStringArray()
            for each in self.merged_parts():
                chosen.InsertNextValue(each)
            self.node.GenerateMergedLabelmapForAllSegments(image, segmentation.EXTENT_UNION_OF_SEGMENTS, None, chosen)
        full, geometry = slicer.vtkOrientedImageData(), segmentation.GetConversionParameter(FULL_GEOMETRY)
        recorded = geometry and slicer.vtkSegmentationConverter.DeserializeImageGeometry(geometry, full, False)
        full_grid = _grid_of(full) if recorded and not full.IsEmpty() else None
        if image.IsEmpty() or image.GetPointData().GetScalars() is None:
            return Snapshot(self.name, np.zeros((1, 1, 1), np.int16), np.eye(4), cropped=True, full_grid=full_grid)
        grid = _grid_of(image)
        array = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(grid.shape, order="F")
        if self.part:
            array = array == segmentation.GetSegment(self.part).GetLabelValue()
        box = Snapshot(self.name, array, grid.affine, cropped=True, full_grid=full_grid).trimmed()
        array = box.array.astype(np.int16, copy=False)  # the type of saved scenes' checksums
        labels = tuple(segmentation.GetSegment(each).GetLabelValue() for each in self.merged_parts())
        merged = not self.part and segmentation.GetNumberOfLayers() == 1  # layers each count their labels from 1
        return replace(box, array=array, labels=labels if merged else ())

    def matrix_to(self, frame: "Source") -> np.ndarray:
        own, other = _transform_of(self.node), _transform_of(frame.node)
        between, linear = vtk.vtkGeneralTransform(), vtk.vtkTransform()
        slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(own, other, between)
        if not slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(between, linear):
            raise InputError(
                f"A warping transform lies between {self.name} and {frame.name}. Harden it in the Data module first."
            )
        return slicer.util.arrayFromVTKMatrix(linear.GetMatrix())


def forget_measures() -> None:
    _MEASURED.clear()


def _transform_of(node: Any) -> Any:
    """Slicer's DICOM module adds a warp if a slice is 0.001 mm off. We allow as much as when we read the series."""
    parent = node.GetParentTransformNode()
    warp = parent and parent.GetTransformToParentAs("vtkOrientedGridTransform", False)
    if warp and (grid := warp.GetDisplacementGrid()):
        shifts_mm = vtk_to_numpy(grid.GetPointData().GetScalars()) * warp.GetDisplacementScale()
        if np.abs(shifts_mm + warp.GetDisplacementShift()).max() <= TOLERANCE_MM:
            return _transform_of(parent)
    return parent


def _labels(source: Source) -> list[int]:
    array = slicer.util.arrayFromVolume(source.node)
    return np.unique(array[array > 0].astype(int)).tolist()[:MAX_LABELS]


def _packed(source: Source) -> Packed:
    """The foreground's box, whose checksum is the same however Slicer crops or saves it."""
    return Packed.of((source._segments() if source.is_segmentation else source.volume().trimmed()).with_k_ascending())


def _sampled(source: Source) -> tuple[float, np.ndarray]:
    volume = source.volume()
    total = np.nansum(volume.array[::4, ::4], dtype=float)
    return float(total), Grid(volume.array.shape, volume.affine).corners_ras_mm


def _grid_of(image: Any) -> Grid:
    matrix = vtk.vtkMatrix4x4()
    image.GetImageToWorldMatrix(matrix)
    return Grid(image.GetDimensions(), shifted(slicer.util.arrayFromVTKMatrix(matrix), image.GetExtent()[::2]))
