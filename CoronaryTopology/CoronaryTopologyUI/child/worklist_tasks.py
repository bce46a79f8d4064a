"""Getting a worklist's case ready, in a worker of its own, while the reader looks at another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.reviews import Review
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.cohort.worklist import Entry
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.volumes.reading import read_mask

from . import memory, tasks
from .cohort_tasks import readers_of
from .packed import Packed
from .snapshot import Snapshot

WORDS = {"prediction": "mask", "cta": "CTA"}


class Prepared(NamedTuple):
    snapshots: dict[str, Snapshot]
    evaluated: tasks.Evaluated


def prepare(
    folder: Path,
    scoring: Scoring,
    entry: Entry,
    correction: Review | None,
    hints: Sequence[Path],
    *,
    progress: Progress,
) -> Prepared:
    """The inputs that the cohort scored, with a reader's `correction` in the mask's place; and their result."""
    pair = entry.pair
    for role, whereabouts in entry.inputs.items():
        progress(0, f"Finding the {WORDS.get(role, role)}")
        if not (path := whereabouts.find(folder, hints)):
            raise InputError(
                f"The {WORDS.get(role, role)} of case {pair} is not where it was, or has changed. If it has moved, "
                "press Locate and choose a folder above it. If it has changed, run the cohort again."
            )
        pair = replace(pair, **{role: path})  # type: ignore[arg-type]
    readers = readers_of(pair, scoring)
    if correction and correction.corrected_mask:
        readers["prediction"] = partial(read_mask, correction.corrected_mask)
    snapshots = {
        role: replace(each, name=f"{pair.case} {WORDS.get(role, role)}")
        for role, each in tasks.read_files(readers, progress=progress).items()
    }
    read = {role: replace(each, file=None) for role, each in snapshots.items()}  # a `file` would be checked again
    tasks.hold_cta(read.pop("cta", None), progress=progress)
    try:
        settings = replace(scoring.settings, **(correction.settings if correction else {}))
        evaluated = tasks.evaluate({role: Packed.of(each) for role, each in read.items()}, settings, progress=progress)
    finally:
        memory.forget()
    return Prepared(snapshots, evaluated)
