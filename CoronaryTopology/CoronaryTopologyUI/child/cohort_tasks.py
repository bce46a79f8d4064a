"""What the batch script has the workers do."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from CoronaryTopologyLib.cohort.cases_table import cohort_files
from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.cohort.pairing import Pair
from CoronaryTopologyLib.cohort.parcel import Parcel
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.volumes.reading import read_cta, read_label_map, read_mask, read_myocardium

from .tasks import Evaluated, Reader, packed_territories

if TYPE_CHECKING:
    from CoronaryTopologyLib.segmenting import MaskMaker


def outcomes(parcel: Parcel, *, progress: Progress) -> list[Outcome]:
    return list(parcel.outcomes())


def mask_path(out: Path, case: str) -> Path:
    return out / "masks" / f"{case}.nii.gz"


def segmenter(model: Path, out: Path, pairs: Sequence[Pair]) -> Callable[[Pair], Outcome]:
    """A cohort's task: it segments the CTA that is a pair's `prediction`, unless that is done already."""

    def update(pair: Pair) -> Outcome:
        assert pair.prediction is not None
        done = _mask_maker(model).update(pair.prediction, mask_path(out, pair.case))
        return Outcome(pair, "ok", " ".join(done.notes), reused=done.reused)

    return update


def readers_of(pair: Pair, scoring: Scoring) -> dict[str, Reader]:
    files = {
        "prediction": (pair.prediction, scoring.labels, scoring.segment),
        "reference": (pair.reference, scoring.reference_labels, scoring.reference_segment),
        "myocardium": (pair.myocardium, scoring.myocardium_labels, scoring.myocardium_segment),
    }
    readers: dict[str, Reader] = {"cta": partial(read_cta, pair.cta, series=pair.series)} if pair.cta else {}
    for role, (path, labels, segment) in files.items():
        if path:
            read = read_myocardium if role == "myocardium" else read_mask
            readers[role] = partial(read, path, labels=labels, segment=segment)
    return readers


def kept_result(folder: Path, *, progress: Progress) -> Evaluated:
    from CoronaryTopologyLib.evaluation.result_json import from_json

    text = (folder / "result.json").read_text(encoding="utf-8")
    found = read_label_map(folder / "territories.nii.gz") if from_json(text, str(folder)).flow.regions else None
    return Evaluated(text, packed_territories(found.mask, found.labels) if found else None)


def summarise(
    outcomes: Sequence[Outcome], out: Path, inputs: Sequence[Path | None], notes: Sequence[str], *, progress: Progress
) -> None:
    from CoronaryTopologyLib.cohort.pages.summary import write_cohort

    write_cohort(outcomes, cohort_files(out, inputs), notes)


@cache
def _mask_maker(model: Path) -> "MaskMaker":
    """So that the worker, which ends with the last CTA, loads the network once."""
    from CoronaryTopologyLib.segmenting import MaskMaker

    return MaskMaker(model, on_long_run=print)
