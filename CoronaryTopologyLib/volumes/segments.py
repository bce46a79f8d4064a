"""Slicer's .seg.nrrd: named segments, in layers where they overlap, often cropped to their extent."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count, takewhile

import numpy as np

from ..errors import InputError
from .alignment import lattice_offset
from .grid import Grid
from .itk import ItkFile
from .label_map import LabelMap
from .limits import check_grid
from .mask import Mask
from .voxels import VoxelSet


@dataclass(frozen=True)
class _Segment:
    name: str
    layer: int
    label: int


def is_segmentation(file: ItkFile) -> bool:
    return any(key.startswith(("Segment0_", "Segmentation_")) for key in file.metadata)


def read_segments(file: ItkFile, labels: Collection[int], segment: str | None) -> LabelMap:
    name = str(file.path)
    grid, layers = file.layers()
    try:
        segments, full_grid = _segments(file.metadata), _recorded_grid(file.metadata)
    except ValueError as error:
        raise InputError(f"{name} has a damaged list of segments ({error}). Save it again in Slicer.") from error
    numbered = _numbered(segments)
    # Layers may share a label, and then that label picks them all.
    numbers = [numbered[each] for each in segments if each.label in labels] or labels
    names = picked_segments({numbered[each]: each.name for each in segments}, numbers, segment, name)
    chosen = bool(labels) or segment is not None
    array = np.zeros_like(layers[0], np.min_scalar_type(max(names, default=1)))
    for each in segments if chosen or len(layers) > 1 else ():
        if numbered[each] in names and each.layer < len(layers):
            array[layers[each.layer] == each.label] = numbered[each]
    if not chosen:
        # The voxels decide and not the list, which another program may have copied from another file.
        array = np.where(array, array, reduce(np.maximum, layers))
    found = LabelMap.from_array(array, grid.affine, name=name, labels=names if chosen else ())
    return LabelMap(on_full_grid(with_segment_notes(found.mask, names, chosen), full_grid), found.labels, names)


def picked_segments(names: dict[int, str], labels: Collection[int], segment: str | None, name: str) -> dict[int, str]:
    picked = {
        label: each for label, each in names.items() if segment in (None, each) and (not labels or label in labels)
    }
    if not picked and (labels or segment):
        listed = ", ".join(names.values())
        raise InputError(f"{name} has no segment {segment or 'with that label'}. Its segments are: {listed}.")
    return picked


def with_segment_notes(mask: Mask, names: dict[int, str], chosen: bool) -> Mask:
    """Names say more than the note on several labels does, and a choice needs neither."""
    if len(names) < 2:
        return mask
    several = f"{mask.name} has several segments ({', '.join(names.values())}); all are taken as foreground."
    others = tuple(note for note in mask.notes if not note.startswith(f"{mask.name} has several labels"))
    return replace(mask, notes=others if chosen else (several, *others))


def segment_metadata(label_map: LabelMap) -> dict[str, str]:
    """What Slicer needs to open a label map as named segments."""
    stored = label_map.mask.stored
    numbers = [*stored.affine.ravel().tolist(), *(end for side in stored.shape for end in (0, side - 1))]
    geometry = "".join(f"{number};" for number in numbers)
    metadata = {"Segmentation_ConversionParameters": f"Reference image geometry|{geometry}|&"}
    for number, label in enumerate(label_map.present):
        name = " ".join(label_map.names.get(label, f"Label {label}").splitlines())
        fields = {"ID": f"Segment_{label}", "Name": name, "Layer": "0", "LabelValue": str(label)}
        metadata |= {f"Segment{number}_{key}": value for key, value in fields.items()}
    return metadata


def _numbered(segments: list[_Segment]) -> dict[_Segment, int]:
    """Each segment keeps its label, unless layers share one: then they are counted from 1."""
    unique = len({each.label for each in segments}) == len(segments)
    return {each: each.label if unique else number for number, each in enumerate(segments, 1)}


def _segments(metadata: dict[str, str]) -> list[_Segment]:
    """Files from before Slicer 4.11 record neither layer nor label: each segment is a layer of ones."""
    return [
        _Segment(
            metadata.get(f"Segment{number}_Name", ""),
            int(metadata.get(f"Segment{number}_Layer", number)),
            int(metadata.get(f"Segment{number}_LabelValue", 1)),
        )
        for number in takewhile(lambda number: f"Segment{number}_ID" in metadata, count())
    ]


def _recorded_grid(metadata: dict[str, str]) -> Grid | None:
    """The source volume's grid, recorded as a voxel-to-RAS matrix and the first and last index of each axis."""
    recorded = re.search(r"Reference image geometry\|([^|]+)\|", metadata.get("Segmentation_ConversionParameters", ""))
    if recorded is None:
        return None
    numbers = np.array(recorded[1].strip(";").split(";"), float)
    affine, (first, last) = numbers[:16].reshape(4, 4), numbers[16:].reshape(3, 2).T
    affine[:3, 3] += affine[:3, :3] @ first
    return Grid(tuple(int(side) for side in last - first + 1), affine) if (last >= first).all() else None


def on_full_grid(mask: Mask, full_grid: Grid | None) -> Mask:
    if full_grid is not None:
        check_grid(full_grid, mask.name)
        offset = lattice_offset(mask.grid, full_grid.las)
        if offset is not None or not len(mask.voxels):
            moved = mask.voxels if offset is None else VoxelSet.of(mask.voxels.indices + offset)
            return replace(mask, stored=full_grid, voxels=moved)
    note = (
        f"{mask.name} does not record the full grid of its voxels. If it is cropped and is the reference, "
        "that changes specificity, AUC, ARI and MI."
    )
    return replace(mask, notes=(*mask.notes, note))
