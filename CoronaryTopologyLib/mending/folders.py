"""Mending a folder of masks, each with its CTA, and resuming."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..evaluation.cohort import store
from ..evaluation.cohort.executors import Executor
from ..evaluation.cohort.files import find_images, find_masks, no_masks
from ..evaluation.cohort.outcome import Outcome
from ..evaluation.cohort.pairing import Pair
from ..evaluation.cohort.runner import run_pairs
from ..outputs import claimed
from ..progress import Progress
from ..volumes.provenance_files import record_path
from .files import Options, repair_file

SOURCE = ("lumen/*.py", "mending/*.py")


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
    pairs = [
        Pair(case, path, problem=f"{ctas} has no CTA for case {case}." if ctas and case not in images else "")
        for case, path in found.items()
    ]
    task = partial(
        _Mender, masks.absolute(), {case: path.absolute() for case, path in images.items()}, out.absolute(), options
    )
    with claimed(out):
        return run_pairs(pairs, task, executor=executor, progress=progress)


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
            record = repair_file(pair.prediction, cta, target, self.options)
            short = {
                "statuses": [join["status"] for join in record["joins"]],
                "guesses": len(record["guessed_ras_mm"]),
                **{side: {key: record[side][key] for key in ("min_ffr", "decision")} for side in ("before", "after")},
            }
            store.keep(folder, fingerprint, short, outputs)
        return Outcome(pair, "ok", reused=kept is not None, detail=short)
