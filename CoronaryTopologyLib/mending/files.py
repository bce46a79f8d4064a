"""Mending one file, and writing the mask with its record."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..outputs import FileSet, Signature, writing
from ..progress import Progress, silent
from ..settings import Settings
from ..volumes.formats import format_of, is_unreadable_mask
from ..volumes.label_map import LabelMap
from ..volumes.provenance_files import record_path
from ..volumes.reading import read_cta, read_label_map
from ..volumes.writing import write_label_map
from .case import repair
from .record import record_of


@dataclass(frozen=True, kw_only=True)
class Options:
    labels: tuple[int, ...] = ()
    segment: str | None = None
    series: str | None = None
    drop_loose: bool = False
    settings: Settings


def mended_files(out: Path, mask: Path, cta: Path | None, *, named_by_user: bool = False) -> FileSet:
    record, inputs = record_path(out), (mask, record_path(mask), cta)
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
    format_of(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. For one mask, give --out a file name.")
    files = mended_files(out, mask, cta, named_by_user=named_by_user)
    files.check(*files.others)
    progress(0, "Reading")
    chosen = read_label_map(mask, labels=options.labels, segment=options.segment)
    image = read_cta(cta, series=options.series) if cta else None
    done = repair(chosen.mask, image, drop_loose=options.drop_loose, settings=options.settings, progress=progress)
    mended = chosen.spread_to(done.mask)
    if options.labels:
        mended = _among_the_others(mended, chosen, read_label_map(mask, by_name=dict))
    record = record_of(done, image.name if image else None)
    progress(1, "Writing")
    with writing(files) as (scratch,):
        write_label_map(mended, scratch / out.name)
        record_path(scratch / out.name).write_text(json.dumps(record, indent=1, allow_nan=False), encoding="utf-8")
    return record


def _among_the_others(mended: LabelMap, chosen: LabelMap, whole: LabelMap) -> LabelMap:
    """The labels that were not chosen stay in the file, except where a join runs through them."""
    voxels = (whole.mask.voxels - chosen.mask.voxels) | mended.mask.voxels
    at = mended.mask.voxels.find(voxels.keys)
    labels = whole.labels[whole.mask.voxels.find(voxels.keys)]
    labels[at >= 0] = mended.labels[at[at >= 0]]
    return LabelMap(replace(mended.mask, voxels=voxels), labels, whole.names)
