"""Slicer's .seg.nrrd: named segments, in layers where they overlap, often cropped to their extent."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..errors import InputError
from .alignment import lattice_offset
from .grid import Grid
from .itk import ItkFile
from .label_map import LabelMap
from .limits import check_grid
from .mask import Mask
from .provenance import KEY, Provenance
from .tissues import Picker, arteries_among, left_out_note
from .voxels import VoxelSet


@dataclass(frozen=True)
class _Segment:
    name: str
    layer: int
    label: int
    tags: str


@dataclass(frozen=True)
class Wanted:
    """The segments that the user picked, by label or by name; failing that, those that `by_name` picks."""

    labels: Collection[int] = ()
    segment: str | None = None
    by_name: Picker = arteries_among

    @property
    def is_picked(self) -> bool:
        return bool(self.labels) or self.segment is not None

    def among(self, every: dict[int, str], name: str) -> dict[int, str]:
        if not self.is_picked:
            return self.by_name(every) or every
        picked = {
            label: each
            for label, each in every.items()
            if self.segment in (None, each) and (not self.labels or label in self.labels)
        }
        if not picked:
            listed = f"Its segments are: {', '.join(every.values())}." if every else "It lists none."
            raise InputError(f"{name} has no segment {self.segment or 'with that label'}. {listed}")
        return picked

    def noted(self, mask: Mask, every: dict[int, str], taken: dict[int, str]) -> Mask:
        """Names say more than the note on several labels does, and the user's own choice needs neither."""
        if len(every) < 2:
            return mask
        notes = tuple(note for note in mask.notes if not note.startswith(f"{mask.name} has several labels"))
        if self.is_picked:
            return replace(mask, notes=notes)
        if taken != every:
            return replace(mask, notes=(left_out_note(mask.name, every, taken), *notes))
        several = f"{mask.name} has several segments ({', '.join(every.values())}); all are taken as foreground."
        doubts = () if self.by_name(every) else (f"by their names, no segment of {mask.name} is an artery's lumen",)
        return replace(mask, notes=(several, *notes), earlier_doubts=mask.earlier_doubts + doubts)


def is_segmentation(file: ItkFile) -> bool:
    return any(re.match(r"Segment(\d+|ation)_", key) for key in file.metadata)


def read_segments(file: ItkFile, wanted: Wanted) -> LabelMap:
    name = str(file.path)
    grid, layers = file.layers()
    try:
        segments, full_grid = _segments(file.metadata, len(layers) > 1), _recorded_grid(file.metadata)
    except ValueError as error:
        raise InputError(f"{name} has a damaged list of segments ({error}). Save it again in Slicer.") from error
    numbered = _numbered(segments)
    # Layers may share a label, and then that label picks them all.
    numbers = [numbered[each] for each in segments if each.label in wanted.labels] or wanted.labels
    every = {numbered[each]: each.name for each in segments}
    names = replace(wanted, labels=numbers).among(every, name)
    chosen = wanted.is_picked or names != every
    array = np.zeros_like(layers[0], np.min_scalar_type(max(names, default=1)))
    for each in segments if chosen or len(layers) > 1 else ():
        if numbered[each] in names and each.layer < len(layers):
            array[layers[each.layer] == each.label] = numbered[each]
    if not chosen:
        # The voxels decide and not the list, which another program may have copied from another file.
        array = np.where(array, array, reduce(np.maximum, layers))
    found = LabelMap.from_array(array, grid.affine, name=name, labels=names if chosen else ())
    tags = "|".join(each.tags for each in segments if numbered[each] in names)
    provenance = Provenance.from_texts(re.findall(rf"{KEY}:([^|]*)", tags), name)
    mask = wanted.noted(found.mask, every, names).with_provenance(provenance)
    return LabelMap(on_full_grid(mask, full_grid), found.labels, names)


def segment_metadata(label_map: LabelMap) -> dict[str, str]:
    """What Slicer needs to open a label map as named segments."""
    stored = label_map.mask.stored
    numbers = [*stored.affine.ravel().tolist(), *(end for side in stored.shape for end in (0, side - 1))]
    geometry, extent = "".join(f"{number};" for number in numbers), " ".join(map(str, numbers[16:]))
    metadata = {"Segmentation_ConversionParameters": f"Reference image geometry|{geometry}|&"}
    for number, label in enumerate(label_map.present):
        name = " ".join(label_map.names.get(label, f"Label {label}").splitlines())
        fields = {"ID": f"Segment_{label}", "Name": name, "Layer": "0", "LabelValue": str(label), "Extent": extent}
        if provenance := label_map.mask.provenance:  # Slicer saves a segment's tags again, and no other field of ours
            fields["Tags"] = f"{KEY}:{provenance.to_text()}|"
        metadata |= {f"Segment{number}_{key}": value for key, value in fields.items()}
    return metadata


def _numbered(segments: list[_Segment]) -> dict[_Segment, int]:
    """Each segment keeps its label, unless layers share one: then they are counted from 1."""
    unique = len({each.label for each in segments}) == len(segments)
    return {each: each.label if unique else number for number, each in enumerate(segments, 1)}


def _segments(metadata: dict[str, str], is_layered: bool) -> list[_Segment]:
    """Files from before Slicer 4.11 record neither layer nor label: each segment is a layer of ones."""
    numbers = sorted({int(found[1]) for key in metadata if (found := re.match(r"Segment(\d+)_", key))})
    return [
        _Segment(
            metadata.get(f"Segment{number}_Name") or metadata.get(f"Segment{number}_ID", f"Segment {number + 1}"),
            int(metadata.get(f"Segment{number}_Layer", number if is_layered else 0)),
            int(metadata.get(f"Segment{number}_LabelValue", 1)),
            metadata.get(f"Segment{number}_Tags", ""),
        )
        for number in numbers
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
