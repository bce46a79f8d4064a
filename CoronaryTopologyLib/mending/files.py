"""Mending or tracing one file, and writing the mask with its record."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..outputs import FileSet, Signature, writing
from ..progress import Progress, silent
from ..settings import Position, Settings
from ..volumes.formats import format_of, is_unreadable_mask
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from ..volumes.provenance_files import record_path
from ..volumes.reading import read_cta, read_label_map
from ..volumes.writing import write_label_map
from .case import repair
from .record import record_of, record_of_trace
from .tracing import trace


@dataclass(frozen=True, kw_only=True)
class Options:
    labels: tuple[int, ...] = ()
    segment: str | None = None
    series: str | None = None
    drop_loose: bool = False
    refine: bool = False
    settings: Settings


def mended_files(out: Path, mask: Path | None, cta: Path | None, *, named_by_user: bool = False) -> FileSet:
    record, inputs = record_path(out), (mask, mask and record_path(mask), cta)
    return FileSet(
        out,
        others=[record.name],
        inputs=inputs,
        signature=Signature(record),
        named_by_user=named_by_user,
        is_damaged=is_unreadable_mask,
    )


def repair_file(
    mask: Path, cta: Path | None, out: Path, options: Options, progress: Progress = silent, named_by_user: bool = True
) -> dict[str, Any]:
    """Returns the record. Nothing is written unless all goes well."""
    files = _cleared(out, mask, cta, named_by_user)
    progress(0, "Reading")
    chosen = read_label_map(mask, labels=options.labels, segment=options.segment)
    image = read_cta(cta, series=options.series) if cta else None
    done = repair(
        chosen.mask,
        image,
        drop_loose=options.drop_loose,
        refine=options.refine,
        settings=options.settings,
        progress=progress,
    )
    record = record_of(done, image.name if image else None)
    progress(1, "Writing")
    _write(files, _labelled(done.mask, chosen, mask, options), record)
    return record


def trace_file(
    cta: Path, points: Sequence[Position], mask: Path | None, out: Path, options: Options, progress: Progress = silent
) -> dict[str, Any]:
    """Returns the record. Nothing is written unless all goes well."""
    files = _cleared(out, mask, cta, named_by_user=True)
    progress(0, "Reading")
    chosen = read_label_map(mask, labels=options.labels, segment=options.segment) if mask else None
    image = read_cta(cta, series=options.series)
    done = trace(image, points, chosen.mask if chosen else None, progress=progress)
    record = record_of_trace(done, points, chosen.mask.name if chosen else None, image.name)
    progress(1, "Writing")
    plain = LabelMap(done.mask, np.ones(len(done.mask.voxels), np.uint8))
    _write(files, _labelled(done.mask, chosen, mask, options) if chosen and mask else plain, record)
    return record


def _cleared(out: Path, mask: Path | None, cta: Path | None, named_by_user: bool) -> FileSet:
    format_of(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. For one mask, give --out a file name.")
    files = mended_files(out, mask, cta, named_by_user=named_by_user)
    files.check(*files.others)
    return files


def _write(files: FileSet, mended: LabelMap, record: dict[str, Any]) -> None:
    with writing(files) as (scratch,):
        path = scratch / files.main.name
        write_label_map(mended, path)
        record_path(path).write_text(json.dumps(record, indent=1, allow_nan=False), encoding="utf-8")


def _labelled(mask: Mask, chosen: LabelMap, path: Path, options: Options) -> LabelMap:
    mended = chosen.spread_to(mask)
    return _among_the_others(mended, chosen, read_label_map(path, by_name=dict)) if options.labels else mended


def _among_the_others(mended: LabelMap, chosen: LabelMap, whole: LabelMap) -> LabelMap:
    """The labels that were not chosen stay in the file, except where a join runs through them."""
    voxels = (whole.mask.voxels - chosen.mask.voxels) | mended.mask.voxels
    at = mended.mask.voxels.find(voxels.keys)
    labels = whole.labels[whole.mask.voxels.find(voxels.keys)]
    labels[at >= 0] = mended.labels[at[at >= 0]]
    return LabelMap(replace(mended.mask, voxels=voxels), labels, whole.names)
