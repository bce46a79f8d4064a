"""Mending a folder of masks, each with its CTA, and resuming; and repairs.csv, format 1."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..mending.files import Options, mended_files, repair_file
from ..outputs import FileSet, Signature, claimed, withdraw, writing
from ..progress import Progress
from ..tables import Cell, write_table
from ..volumes.provenance_files import record_path
from . import store
from .cases_table import FORMAT_COLUMN
from .executors import Executor
from .files import find_ctas, find_masks, no_masks
from .measures import MAIN_ARTERIES
from .outcome import Outcome
from .pairing import Pair
from .runner import run_pairs

SOURCE = ("mending/**/*.*",)
TABLE, FORMAT = "repairs.csv", 1
SIDES = ("before", "after")
BY_ARTERY = ("decision", "min_ffr")
COMPARED = (
    *("decision", "min_ffr", "breaks", "pieces", "unperfused_mm", "decision_reason"),
    *(f"{key}_{artery.lower()}" for artery in MAIN_ARTERIES for key in BY_ARTERY),
)
COLUMNS = (
    *("case", "status", "joined", "refused", "guesses"),
    *(f"{key}_{side}" for key in COMPARED for side in SIDES),
    *("guide", "added_voxels", "dropped_voxels", "message", FORMAT_COLUMN),
)


def repair_folder(
    masks: Path, ctas: Path | None, out: Path, options: Options, executor: Executor, progress: Progress
) -> list[Outcome]:
    """Each mask keeps its name and its subfolder under `out`. An outcome's `values` are its row of the table."""
    for given in filter(None, (masks, ctas)):
        if given.resolve() in (out.resolve(), out.resolve().parent):
            raise InputError(f"The mended masks would mix with the files in {given}. Choose an --out outside it.")
    found, images = find_masks(masks), find_ctas(ctas) if ctas else {}
    if not found:
        raise no_masks(masks)
    targets = {case: out / path.relative_to(masks) for case, path in found.items()}
    inputs = {path.resolve() for path in (*found.values(), *images.values())}
    if taken := next((each for each in targets.values() if each.resolve() in inputs), None):
        raise InputError(f"The output would overwrite the input {taken}. Choose another --out.")
    pairs = [
        Pair(
            case,
            path,
            cta=images.get(case),
            problem=f"{ctas} has no CTA for case {case}." if ctas and case not in images else "",
        )
        for case, path in found.items()
    ]
    table = FileSet(out / TABLE, inputs=[masks, ctas], signature=Signature(out / TABLE, b"decision_before"))
    table.check()
    with claimed(out):
        task = partial(_Mender, masks.absolute(), out.absolute(), options)
        outcomes = run_pairs(pairs, task, executor=executor, progress=progress)
        for case in (each.pair.case for each in outcomes if each.status != "ok"):
            withdraw(mended_files(targets[case], found[case], images.get(case)), keep_copy=True)
        with writing(table) as (scratch,):
            rows = (each.for_files(masks, ctas, targets[each.pair.case]) for each in outcomes)
            write_table(scratch / TABLE, COLUMNS, map(_row, rows))
    return outcomes


@dataclass(frozen=True)
class _Mender:
    masks: Path
    out: Path
    options: Options
    pairs: Sequence[Pair]

    def __call__(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        target = self.out / pair.prediction.relative_to(self.masks)
        folder, outputs = self.out / ".resume" / store.file_name(pair.case), (target, record_path(target))
        made_with = self.options, store.code_digest(patterns=SOURCE)
        fingerprint = store.fingerprint_of(made_with, pair.prediction, pair.cta, record_path(pair.prediction))
        kept = store.recall(folder, fingerprint, outputs)
        if (short := kept) is None:
            record = repair_file(pair.prediction, pair.cta, target, self.options, named_by_user=False)
            short = {"message": " ".join(record["warnings"]), "values": _values(record)}
            store.keep(folder, fingerprint, short, outputs)
        return Outcome(pair, "ok", short["message"], short["values"], reused=kept is not None)


def _values(record: dict[str, Any]) -> dict[str, Cell]:
    statuses = Counter(join["status"] for join in record["joins"])
    values = {key: record[key] for key in ("guide", "added_voxels", "dropped_voxels")}
    values |= {"joined": statuses["joined"], "refused": statuses["refused"], "guesses": len(record["guessed_ras_mm"])}
    for side in SIDES:
        state = record[side] | {"breaks": len(record[side]["breaks"])}
        state["unperfused_mm"] = round(sum(each["unperfused_mm"] for each in state["territories"].values()), 1)
        for artery in MAIN_ARTERIES:
            state |= {f"{key}_{artery.lower()}": state["territories"][artery][key] for key in BY_ARTERY}
        values |= {f"{key}_{side}": state[key] for key in COMPARED}
    return values


def _row(outcome: Outcome) -> dict[str, Cell]:
    cells = {"case": outcome.pair.case, "status": outcome.status, "message": outcome.message}
    return outcome.values | cells | {FORMAT_COLUMN: FORMAT}
