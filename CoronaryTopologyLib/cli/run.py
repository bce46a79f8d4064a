"""The run command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..cohort.executors import Executor
from ..errors import InputError
from ..progress import Progress
from ..report.console import friendly_errors, progress_bar, say, warn
from ..segmentation.named import DEFAULT_MODEL, model_path
from ..settings import CONNECTEDNESS, SETTINGS, Settings
from . import options
from .cohort import SchedulerOption, executor_for
from .segment import FAST_HELP, CheckpointOption

if TYPE_CHECKING:
    from ..running.study import RunOptions
    from ..segmenting import MaskMaker

Make = Callable[[Progress], "MaskMaker"]


@options.with_settings(lambda setting: setting.group != CONNECTEDNESS)
def run(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A zip, a DICOM folder or a volume; or a folder of those.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the masks and the report. The same command again resumes.")],
    checkpoint: CheckpointOption = DEFAULT_MODEL,
    series: Annotated[
        str | None, typer.Option(help="The DICOM series or phase. By default the coronary one, in diastole.")
    ] = None,
    fast: Annotated[bool | None, typer.Option(help=f"{FAST_HELP} By default it is on if there is no GPU.")] = None,
    refine: Annotated[bool, typer.Option("--refine", help="Also redraw the mask at the CT's lumen.")] = False,
    dicom: Annotated[bool, typer.Option("--dicom", help="Also write a DICOM SEG and a DICOM report.")] = False,
    jobs: Annotated[int, typer.Option(min=-1, help="For a folder: masks evaluated at once; -1 is one a core.")] = 1,
    scheduler: SchedulerOption = None,
    *,
    settings: Settings,
) -> None:
    """From a study to its report: choose the series, segment, mend, and check against the CT.

    A folder of studies gives a registry, and exits with 1 if one failed.
    """
    from ..running.finding import find_studies
    from ..running.study import RunOptions

    with friendly_errors():
        if out.resolve().is_relative_to(study.resolve()):
            raise InputError(f"{out} lies in {study}, where its files would be taken for scans. Choose another --out.")
        studies, notes = find_studies(study)
        make = partial(_maker, checkpoint, fast)
        chosen = RunOptions(settings=settings, series=series, refine=refine, dicom=dicom)
        if studies:
            _run_many(studies, notes, out, make, chosen, executor_for(settings, jobs, scheduler))
        else:
            _run_one(study, out, make, chosen)


def _run_one(path: Path, out: Path, make: Make, chosen: "RunOptions") -> None:
    from ..report.terminal import print_summary
    from ..running.study import run_study
    from ..volumes.study import Study

    with progress_bar() as progress:
        progress(0, "Reading the study")
        study = Study.at(path, chosen.series)
        if study.why:
            say(study.why)
        _ = study.cta  # a scan that cannot be read is refused before a model is downloaded
        result, written = run_study(study, make(progress), out, chosen, progress)
    print_summary(result, written)


def _run_many(
    studies: dict[str, Path], notes: list[str], out: Path, make: Make, chosen: "RunOptions", executor: Executor
) -> None:
    from ..cohort.cases_table import cohort_files
    from ..cohort.outcome import exit_code
    from ..cohort.pages.summary import write_cohort
    from ..cohort.pages.terminal import logged_progress, print_outcomes
    from ..cohort.runner import run_cohort
    from ..cohort.scoring import Scoring
    from ..outputs import claimed
    from ..running.registry import Preparation

    if any(each.of_one_case and getattr(chosen.settings, name) for name, each in SETTINGS.items()):
        raise InputError("A position belongs to one case. Run that study on its own.")
    files = cohort_files(out, list(studies.values()))
    for note in notes:
        warn(note)
    with claimed(out):
        with logged_progress() as progress:
            maker = make(progress)
        with logged_progress() as progress:
            pairs = Preparation(studies, maker, out, chosen, progress).pairs()
        with logged_progress() as progress:
            scoring = Scoring(settings=chosen.settings, report=True)
            outcomes = run_cohort(pairs, out, scoring, executor=executor, progress=progress)
        write_cohort(outcomes, files, [*notes, f"The masks were made by {maker.description}, and then mended."])
    print_outcomes(outcomes, out)
    raise typer.Exit(exit_code(outcomes))


def _maker(checkpoint: str, fast: bool | None, progress: Progress) -> "MaskMaker":
    from ..segmenting import MaskMaker

    maker = MaskMaker(model_path(checkpoint, progress, say), fast=bool(fast), on_long_run=warn)
    if fast is None:
        from ..segmentation.gpus import best_device

        maker.fast = best_device().type == "cpu"
        if maker.fast:
            say("With no GPU in use, the network runs with --fast. For its full recipe, give --no-fast.")
    return maker
