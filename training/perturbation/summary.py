"""The perturbation study's tables and figure."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from CoronaryTopologyLib.cohort.cases_table import name_columns
from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.metrics.table import METRICS
from CoronaryTopologyLib.outputs import FileSet, Signature, writing
from CoronaryTopologyLib.report.html import DPI
from CoronaryTopologyLib.tables import Cell, write_table

from ..plots import AGREES, DISAGREES, plain
from .edits import EDITS
from .trials import trials_of

SHOWN = ("dice", "cldice", "bcs", "bcr", "ber", "perfused_fraction")
"""All run from 0 to 1, so one axis can hold them."""

Movement = dict[str, dict[str, float | None]]
"""The mean absolute change, by edit and then by metric."""


def movement(subjects: Sequence[Outcome]) -> Movement:
    def mean_change(edit: str, key: str) -> float | None:
        changes = (trial.changes[key] for subject in subjects for trial in trials_of(subject) if trial.edit == edit)
        sizes = [abs(change) for change in changes if change is not None]
        return fmean(sizes) if sizes else None

    return {edit: {key: mean_change(edit, key) for key in METRICS} for edit in EDITS}


def study_files(out: Path, predictions: Path) -> FileSet:
    """Raises at once if they could not be written after the work."""
    main = out / "trials.csv"
    files = FileSet(main, inputs=[predictions], signature=Signature(main, b"erased_voxels"))
    files.check("perturbation.csv", "perturbation.png")
    return files


def write_study(subjects: Sequence[Outcome], moved: Movement, files: FileSet) -> None:
    rows: list[dict[str, Cell]] = []
    for subject in subjects:
        names = {"case": subject.pair.case, **asdict(subject.pair.producer), "status": subject.status}
        skipped = {"status": "skipped"} if subject.status == "ok" else {}
        trials = [names | asdict(trial) | trial.changes for trial in trials_of(subject)]
        rows += trials or [names | skipped | {"message": subject.for_files(files.main).message}]
    studied = [subject.pair.case for subject in subjects if trials_of(subject)]
    size = {"cases": len(set(studied)), "predictions": len(studied)}
    with writing(files) as (scratch,):
        columns = (*name_columns(subjects), "status", "message", "edit", "repeat", "erased_voxels", *METRICS)
        write_table(scratch / "trials.csv", columns, rows)
        means = ({"edit": edit, **size, **changes} for edit, changes in moved.items())
        write_table(scratch / "perturbation.csv", ("edit", *size, *METRICS), means)
        _figure(moved, size["cases"]).savefig(scratch / "perturbation.png", dpi=DPI)


def _figure(moved: Movement, cases: int) -> Figure:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(moved), sharex=True, sharey=True)
    for axes, (edit, changes) in zip(map(plain, panels), moved.items(), strict=True):
        sizes = [changes[key] for key in SHOWN]
        colours = [DISAGREES if key == "bcs" else AGREES for key in SHOWN]
        bars = axes.barh([METRICS[key].label for key in SHOWN], [size or 0 for size in sizes], color=colours)
        axes.bar_label(bars, ["undefined" if size is None else f"{size:.3f}" for size in sizes], padding=3)
        axes.set_title(edit.capitalize())
        axes.margins(x=0.35)
    panels[0].invert_yaxis()
    figure.supxlabel(f"Mean absolute change (cases: {cases:,})", size="medium")
    return figure
