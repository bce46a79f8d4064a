"""What the batch script has the child process do."""

from collections.abc import Sequence
from pathlib import Path

from CoronaryTopologyLib.evaluation.cohort.outcome import Outcome
from CoronaryTopologyLib.progress import Progress


def segment_file(cta: Path, checkpoint: Path, out: Path, *, progress: Progress) -> tuple[str, ...]:
    """Returns the notes on the mask."""
    from CoronaryTopologyLib.volumes.reading import read_cta
    from CoronaryTopologyLib.volumes.writing import write_mask

    image = read_cta(cta)
    from CoronaryTopologyLib.segmentation.inference import segment

    mask = segment(image, checkpoint, progress=progress)
    write_mask(mask, out)
    return mask.notes


def summarise(outcomes: Sequence[Outcome], out: Path, notes: Sequence[str], *, progress: Progress) -> None:
    """The table is written again, as a case whose scene could not be saved has become an error since."""
    from CoronaryTopologyLib.evaluation.cohort.cases_table import write_cases
    from CoronaryTopologyLib.report.cohort import write_summary

    write_cases(out / "cases.csv", outcomes)
    write_summary(outcomes, out, notes)
