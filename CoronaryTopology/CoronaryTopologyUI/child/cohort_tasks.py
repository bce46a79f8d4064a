"""What the batch script has the workers do."""

from collections.abc import Sequence
from pathlib import Path

from CoronaryTopologyLib import __version__
from CoronaryTopologyLib.evaluation.cohort.outcome import Outcome
from CoronaryTopologyLib.evaluation.cohort.pairing import Pair
from CoronaryTopologyLib.evaluation.cohort.parcel import Parcel
from CoronaryTopologyLib.evaluation.cohort.store import content_digest, keep, recall
from CoronaryTopologyLib.progress import Progress

from .tasks import Evaluated, packed_territories


def outcomes(parcel: Parcel, *, progress: Progress) -> list[Outcome]:
    return list(parcel.outcomes())


def mask_path(out: Path, case: str) -> Path:
    return out / "masks" / f"{case}.nii.gz"


class ResumingSegmenter:
    """Segments the CTA that is a pair's `prediction`, unless its mask was made from the same bytes."""

    def __init__(self, checkpoint: Path, out: Path, pairs: Sequence[Pair]) -> None:
        self.checkpoint, self.out = checkpoint, out

    def __call__(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        path, record_folder = mask_path(self.out, pair.case), self.out / ".segmented" / pair.case
        fingerprint = repr((__version__, _digests(self.checkpoint), _digests(pair.prediction)))
        if record := recall(record_folder, fingerprint, [path]):
            return Outcome(pair, "ok", record["notes"], reused=True)
        from CoronaryTopologyLib.volumes.reading import read_cta
        from CoronaryTopologyLib.volumes.writing import write_mask

        image = read_cta(pair.prediction)
        from CoronaryTopologyLib.segmentation.inference import segment

        mask = segment(image, self.checkpoint)
        write_mask(mask, path)
        keep(record_folder, fingerprint, {"notes": " ".join(mask.notes)}, [path])
        return Outcome(pair, "ok", " ".join(mask.notes))


def kept_result(folder: Path, *, progress: Progress) -> Evaluated:
    from CoronaryTopologyLib.evaluation.result_json import from_json
    from CoronaryTopologyLib.volumes.reading import read_label_map

    text = (folder / "result.json").read_text(encoding="utf-8")
    found = read_label_map(folder / "territories.nii.gz") if from_json(text, str(folder)).flow.regions else None
    return Evaluated(text, packed_territories(found.mask, found.labels) if found else None)


def summarise(outcomes: Sequence[Outcome], out: Path, notes: Sequence[str], *, progress: Progress) -> None:
    """The table is written again, as a case whose scene could not be saved has become an error since."""
    from CoronaryTopologyLib.evaluation.cohort.cases_table import write_cases
    from CoronaryTopologyLib.report.cohort import write_summary

    write_cases(out / "cases.csv", outcomes)
    write_summary(outcomes, out, notes)


def _digests(path: Path) -> list[str]:
    files = sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]
    return list(map(content_digest, files))
