"""A mask, or its named branches, as a DICOM Segmentation of the source series."""

import warnings
from os import PathLike

import highdicom
import numpy as np
from pydicom.sr.codedict import codes as standard

from .. import __version__
from ..errors import InputError
from ..input_names import located
from ..volumes.dicom.seg import add_provenance
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from . import codes
from .source import PRODUCT, Source, new_series

SERIES_NUMBER = 9001


def write_seg(segments: Mask | LabelMap, source: Source, path: str | PathLike[str]) -> tuple[str, ...]:
    """A mask becomes one segment, and a label map one for each label. Returns notes on how it was placed."""
    if isinstance(segments, Mask):
        segments = LabelMap(segments, np.ones(len(segments.voxels), np.uint8), {1: "Coronary arteries"})
    placed = segments.spread_to(source.placed(segments.mask))
    if not placed.present:
        raise InputError(f"{located(segments.mask.name)} is empty, so there is nothing to write as a SEG.")
    numbered = LabelMap(placed.mask, np.searchsorted(placed.present, placed.labels) + 1)
    names = [placed.names.get(label, f"Label {label}") for label in placed.present]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the source's own tags, such as a name with no caret
        seg = highdicom.seg.Segmentation(
            source_images=source.images,
            pixel_array=numbered.to_stored_array().T,
            segmentation_type="BINARY",
            segment_descriptions=[_described(number, name) for number, name in enumerate(names, 1)],
            content_label="RESEARCH",
            content_description="Research result, not for clinical use",
            # One segment keeps its empty frames, and so its whole grid. A dozen would fill 100 MB with them.
            omit_empty_frames=len(names) > 1,
            **_geometry(source),
            **new_series(SERIES_NUMBER, "Coronary arteries"),
        )
    add_provenance(seg, placed.mask.provenance)
    source.save(seg, path)
    return tuple(note for note in placed.mask.notes if note not in segments.mask.notes)


def _described(number: int, name: str) -> highdicom.seg.SegmentDescription:
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=name.replace("\\", "/")[:64],
        segmented_property_category=standard.SCT.AnatomicalStructure,
        segmented_property_type=codes.VESSELS.get(name, codes.CORONARY_ARTERY),
        algorithm_type="SEMIAUTOMATIC",  # we cannot know who or what drew the mask
        algorithm_identification=highdicom.AlgorithmIdentificationSequence(
            PRODUCT, standard.DCM.MorphologicalOperations, __version__
        ),
    )


def _geometry(source: Source) -> dict:
    """Given outright, since an enhanced file may hold its frames in any order, and those of other phases too."""
    grid, slices = source.series.grid, source.series.slices
    width, height, depth = grid.spacing_mm.round(6).tolist()
    return {
        "pixel_measures": highdicom.PixelMeasuresSequence((height, width), depth, depth),
        "plane_positions": [
            highdicom.PlanePositionSequence("PATIENT", each.position_lps_mm.tolist()) for each in slices
        ],
    }
