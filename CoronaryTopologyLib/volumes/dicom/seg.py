"""A DICOM Segmentation: binary, fractional, or a label map."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels import iter_pixels

from ...errors import InputError
from ..grid import LPS_TO_RAS, Grid
from ..label_map import LabelMap
from ..provenance import KEY, Provenance
from ..segments import Wanted, on_full_grid
from ..stored import checked_grid
from .enhanced import explained, frame_values
from .geometry import TOLERANCE_MM, TOLERANCE_STEPS

PROVENANCE_GROUP, PROVENANCE_ELEMENT = 0x0071, 0x01
SAME_PLANE_MM = 0.02
FEWEST_TELLING_PLANES = 8  # fewer may be specks with empty frames between them


def read_seg(path: Path, wanted: Wanted) -> LabelMap:
    """A segment's label is its number. Where segments overlap, the later frame's wins."""
    name = str(path)
    with explained(path):
        seg = pydicom.dcmread(path)
        if seg.get("Modality") != "SEG":
            raise InputError(f"{name} is a DICOM {seg.get('Modality', 'file')} and not a mask. Give a DICOM SEG.")
        every = {int(each.SegmentNumber): _name_of(each) for each in seg.SegmentSequence if each.SegmentNumber}
        names = wanted.among(every, name)
        frames = list(frame_values(seg))
        grid, planes = _placed(seg, frames, name)
        numbers = np.zeros(grid.shape, np.min_scalar_type(max(every, default=1)), order="F")
        shares = np.zeros(grid.shape, np.float32, order="F") if seg.SegmentationType == "FRACTIONAL" else None
        for frame, plane, pixels in zip(frames, planes, _pixels(seg, name), strict=True):
            if seg.SegmentationType == "LABELMAP":
                numbers[:, :, plane] = np.where(np.isin(pixels, list(names)), pixels, 0).T
            elif (number := frame["ReferencedSegmentNumber"]) in names:
                if shares is None:
                    numbers[:, :, plane][pixels.T > 0] = number
                else:
                    share = pixels.T / np.float32(seg.MaximumFractionalValue)
                    numbers[:, :, plane][share > shares[:, :, plane]] = number
                    np.maximum(shares[:, :, plane], share, out=shares[:, :, plane])
        provenance = _provenance(seg, name)
    found = LabelMap.from_array(numbers if shares is None else shares, grid.affine, name=name)
    if shares is not None:
        found = replace(found, labels=grid.array_to_las(numbers)[tuple(found.mask.voxels.indices.T)])
    mask = wanted.noted(found.mask, every, names).with_provenance(provenance)
    # Empty frames are usually left out, and then the slices above and below the segments are unknown.
    is_whole = not (numbers[:, :, 0].any() and numbers[:, :, -1].any())
    return LabelMap(mask if is_whole else on_full_grid(mask, None), found.labels, names)


def add_provenance(seg: pydicom.Dataset, provenance: Provenance) -> None:
    if provenance:
        seg.private_block(PROVENANCE_GROUP, KEY, create=True).add_new(PROVENANCE_ELEMENT, "UT", provenance.to_text())


def _provenance(seg: pydicom.Dataset, name: str) -> Provenance:
    if KEY not in seg.private_creators(PROVENANCE_GROUP):
        return Provenance()
    return Provenance.from_texts([seg.private_block(PROVENANCE_GROUP, KEY)[PROVENANCE_ELEMENT].value], name)


def _name_of(segment: pydicom.Dataset) -> str:
    kinds = segment.get("SegmentedPropertyTypeCodeSequence") or [{}]
    said = segment.get("SegmentLabel") or segment.get("SegmentDescription") or kinds[0].get("CodeMeaning")
    return str(said or f"Segment {segment.SegmentNumber}")


def _pixels(seg: pydicom.Dataset, name: str) -> Iterator[np.ndarray]:
    """Bits run on from frame to frame, but some writers start each frame on a new byte."""
    if seg.BitsAllocated != 1 or seg.file_meta.TransferSyntaxUID.is_compressed:
        yield from iter_pixels(seg)
        return
    stored, size, count = np.frombuffer(seg.PixelData, np.uint8), seg.Rows * seg.Columns, int(seg.NumberOfFrames)
    strides = (size, size + -size % 8)
    stride = next((bits for bits in strides if 0 <= 8 * stored.size - count * bits < 16), None)
    if stride is None:
        raise InputError(
            f"{name} is truncated or oddly padded: it has {stored.size:,} bytes for {count:,} frames of "
            f"{seg.Columns}×{seg.Rows} bits. Export it again."
        )
    for start in range(0, count * stride, stride):
        bits = np.unpackbits(stored[start // 8 : (start + size + 7) // 8], bitorder="little")
        yield bits[start % 8 :][:size].reshape(seg.Rows, seg.Columns)


def _placed(seg: pydicom.Dataset, frames: list[dict[str, Any]], name: str) -> tuple[Grid, np.ndarray]:
    """The grid, and each frame's plane of it. As with a CT, the positions decide."""
    positions = np.array([frame["ImagePositionPatient"] for frame in frames], float)
    directions = np.array([frame["ImageOrientationPatient"] for frame in frames], float).reshape(-1, 2, 3)
    steps = directions * np.array([frame["PixelSpacing"] for frame in frames], float)[:, ::-1, None]
    normal = np.cross(*directions[0])
    normal /= np.linalg.norm(normal) or 1
    heights = positions @ normal
    origin, heights = positions[heights.argmin()], heights - heights.min()
    is_stack = np.abs(np.swapaxes(steps - steps[0], 1, 2) @ [seg.Columns, seg.Rows]).max() <= TOLERANCE_MM
    stated_mm = abs(float(frames[0].get("SpacingBetweenSlices") or frames[0].get("SliceThickness") or 0))
    for about_mm in _likely_steps(heights, stated_mm) if is_stack else ():
        order, planes = np.argsort(heights), np.zeros(len(heights), int)
        planes[order] = np.cumsum(np.rint(np.diff(heights[order], prepend=0) / about_mm))
        step_mm = heights.max() / planes.max() if planes.any() else about_mm
        off_mm = np.linalg.norm(positions - origin - np.outer(planes * step_mm, normal), axis=1)
        if off_mm.max() <= min(TOLERANCE_MM, TOLERANCE_STEPS * step_mm):
            affine = np.eye(4)
            affine[:3] = np.column_stack([*steps[0], normal * step_mm, origin])
            shape = seg.Columns, seg.Rows, planes.max() + 1
            return checked_grid(shape, LPS_TO_RAS @ affine, name, cropped=True), planes
    raise InputError(f"The frames of {name} are tilted or unevenly spaced, so no grid holds them. Resample it first.")


def _likely_steps(heights: np.ndarray, stated_mm: float) -> list[float]:
    """Empty frames may be missing, and the stated spacing may be the slices' thickness, or zero."""
    gaps = np.diff(np.sort(heights))
    gaps = gaps[gaps > SAME_PLANE_MM]
    if not gaps.size:
        return [stated_mm or 1.0]
    seen_mm = float(gaps[gaps < 1.6 * gaps.min()].mean())
    believable = stated_mm and (len(gaps) < FEWEST_TELLING_PLANES or abs(stated_mm - seen_mm) <= TOLERANCE_MM)
    return [stated_mm, seen_mm] if believable else [seen_mm]
