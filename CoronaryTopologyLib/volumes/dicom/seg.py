"""A DICOM Segmentation: binary, fractional, or a label map."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import highdicom
import numpy as np
import pydicom

from ...errors import InputError
from ..grid import LPS_TO_RAS, Grid
from ..label_map import LabelMap
from ..segments import on_full_grid, picked_segments, with_segment_notes
from ..stored import checked_grid
from .enhanced import explained, frame_values
from .geometry import TOLERANCE_MM


def read_seg(path: Path, labels: Collection[int], segment: str | None) -> LabelMap:
    """A segment's label is its number. Where segments overlap, the later frame's wins."""
    name = str(path)
    with explained(path):
        dataset = pydicom.dcmread(path)
        if dataset.get("Modality") != "SEG":
            raise InputError(f"{name} is a DICOM {dataset.get('Modality', 'file')} and not a mask. Give a DICOM SEG.")
        seg = highdicom.seg.Segmentation.from_dataset(dataset, copy=False)
        every = {int(each.SegmentNumber): str(each.SegmentLabel) for each in seg.SegmentSequence if each.SegmentNumber}
        names = picked_segments(every, labels, segment, name)
        frames = list(frame_values(seg))
        grid, planes = _placed(seg, np.array([frame["ImagePositionPatient"] for frame in frames], float), name)
        numbers = np.zeros(grid.shape, np.min_scalar_type(max(every, default=1)), order="F")
        shares = np.zeros(grid.shape, np.float32, order="F") if seg.SegmentationType == "FRACTIONAL" else None
        for count, (frame, plane) in enumerate(zip(frames, planes, strict=True), 1):
            pixels = seg.get_stored_frame(count)
            if seg.SegmentationType == "LABELMAP":
                numbers[:, :, plane] = np.where(np.isin(pixels, list(names)), pixels, 0).T
            elif (number := frame["ReferencedSegmentNumber"]) in names:
                if shares is None:
                    numbers[:, :, plane][pixels.T > 0] = number
                else:
                    share = pixels.T / np.float32(seg.MaximumFractionalValue)
                    numbers[:, :, plane][share > shares[:, :, plane]] = number
                    np.maximum(shares[:, :, plane], share, out=shares[:, :, plane])
    found = LabelMap.from_array(numbers if shares is None else shares, grid.affine, name=name)
    if shares is not None:
        found = replace(found, labels=grid.array_to_las(numbers)[tuple(found.mask.voxels.indices.T)])
    mask = with_segment_notes(found.mask, names, chosen=bool(labels or segment))
    # Empty frames are usually left out, and then the slices above and below the segments are unknown.
    is_whole = not (numbers[:, :, 0].any() and numbers[:, :, -1].any())
    return LabelMap(mask if is_whole else on_full_grid(mask, None), found.labels, names)


def _placed(seg: highdicom.seg.Segmentation, positions_lps_mm: np.ndarray, name: str) -> tuple[Grid, np.ndarray]:
    """The grid, and each frame's plane of it."""
    geometry = seg.get_volume_geometry()
    if geometry is not None:
        affine = LPS_TO_RAS @ geometry.affine[:, [2, 1, 0, 3]]
        grid = checked_grid(geometry.spatial_shape[::-1], affine, name, cropped=True)
        positions = positions_lps_mm @ LPS_TO_RAS[:3, :3]
        planes = np.rint(grid.to_index(positions)[:, 2]).astype(int)
        if np.abs(grid.to_ras(np.outer(planes, [0, 0, 1])) - positions).max() <= TOLERANCE_MM:
            return grid, planes
    raise InputError(f"The frames of {name} are tilted or unevenly spaced, so no grid holds them. Resample it first.")
