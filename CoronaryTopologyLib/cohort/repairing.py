"""Mending a folder of masks, each with its CTA, and resuming."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..mending.files import Options, mended_files, repair_file
from ..outputs import claimed, withdraw
from ..progress import Progress
from ..volumes.provenance_files import record_path
from . import store
from .executors import Executor
from .files import find_images, find_masks, no_masks
from .outcome import Outcome
from .pairing import Pair
from .runner import run_pairs

SOURCE = ("mending/**/*.*",)


def repair_folder(
    masks: Path, ctas: Path | None, out: Path, options: Options, executor: Executor, progress: Progress
) -> list[Outcome]:
    """Each mask keeps its name and its subfolder under `out`. An outcome's `detail` is the mask's record, in short."""
    for given in filter(None, (masks, ctas)):
        if given.resolve() in (out.resolve(), out.resolve().parent):
            raise InputError(f"The mended masks would mix with the files in {given}. Choose an --out outside it.")
    found, images = find_masks(masks), find_images(ctas) if ctas else {}
    if not found:
        raise no_masks(masks)
    targets = {case: out / path.relative_to(masks) for case, path in found.items()}
    inputs = {path.resolve() for path in (*found.values(), *images.values())}
    if taken := next((each for each in targets.values() if each.resolve() in inputs), None):
        raise InputError(f"The output would overwrite the input {taken}. Choose another --out.")
    pairs = [
        Pair(case, path, problem=f"{ctas} has no CTA for case {case}." if ctas and case not in images else "")
        for case, path in found.items()
    ]
    task = partial(
        _Mender, masks.absolute(), {case: path.absolute() for case, path in images.items()}, out.absolute(), options
    )
    with claimed(out):
        outcomes = run_pairs(pairs, task, executor=executor, progress=progress)
        for case in (each.pair.case for each in outcomes if each.status != "ok"):
            withdraw(mended_files(targets[case], found[case], images.get(case)), keep_copy=True)
    return outcomes


@dataclass(frozen=True)
class _Mender:
    masks: Path
    ctas: Mapping[str, Path]
    out: Path
    options: Options
    pairs: Sequence[Pair]

    def __call__(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        cta, target = self.ctas.get(pair.case), self.out / pair.prediction.relative_to(self.masks)
        folder, outputs = self.out / ".resume" / store.file_name(pair.case), (target, record_path(target))
        made_with = self.options, store.code_digest(patterns=SOURCE)
        fingerprint = store.fingerprint_of(made_with, pair.prediction, cta, record_path(pair.prediction))
        kept = store.recall(folder, fingerprint, outputs)
        if (short := kept) is None:
            record = repair_file(pair.prediction, cta, target, self.options, named_by_user=False)
            short = {
                "statuses": [join["status"] for join in record["joins"]],
                "guesses": len(record["guessed_ras_mm"]),
                **{side: {key: record[side][key] for key in ("min_ffr", "decision")} for side in ("before", "after")},
            }
            store.keep(folder, fingerprint, short, outputs)
        return Outcome(pair, "ok", reused=kept is not None, detail=short)
