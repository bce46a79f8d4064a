"""The cohort command."""

from pathlib import Path
from typing import Annotated

import typer

from ..cohort.executors import Executor, choose_executor
from ..errors import require_extra
from ..report.console import friendly_errors, warn
from ..settings import CONNECTEDNESS, Settings
from . import options

PredictionsArgument = Annotated[
    Path,
    typer.Argument(
        metavar="MASKS",
        help="A folder of masks, a study's folder, or a CSV with the column prediction and, if you like, case, "
        "reference, myocardium, cta, series, method, backbone, loss and seed.",
    ),
]
ReferencesOption = Annotated[
    Path | None,
    typer.Option(
        help="The folder of reference masks. A study or a CSV may bring its own. With none, it is a registry."
    ),
]
MyocardiumOption = Annotated[Path | None, typer.Option(help="A folder of masks of the left ventricle's wall.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
]
JobsOption = Annotated[int, typer.Option(min=-1, help="Worker processes; -1 is one for each core.")]


@options.with_settings(options.for_any_case)
def cohort(
    predictions: PredictionsArgument,
    out: Annotated[Path, typer.Option(help="The folder for cases.csv. The same command again resumes.")],
    references: ReferencesOption = None,
    cta: Annotated[
        Path | None,
        typer.Option(
            help="A folder with each case's CTA: a volume, a DICOM folder or a zip. Masks are checked against them."
        ),
    ] = None,
    myocardium: MyocardiumOption = None,
    report: Annotated[
        bool | None,
        typer.Option(
            "--report/--no-report",
            help="Write each case's report. By default only with no references.",
            show_default=False,
        ),
    ] = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Add BCS for ten pairs of δ and l.", rich_help_panel=CONNECTEDNESS)
    ] = False,
    series: options.SeriesOption = None,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    reference_label: options.LabelOption = None,
    reference_segment: options.SegmentOption = None,
    myocardium_label: options.LabelOption = None,
    myocardium_segment: options.SegmentOption = None,
    *,
    settings: Settings,
) -> None:
    """Evaluate many masks, with references or without, and rank them for review.

    Exits with 1 if a case failed or is missing.
    """
    from ..cohort.cases_table import cohort_files
    from ..cohort.outcome import exit_code
    from ..cohort.pages.terminal import logged_progress, print_outcomes
    from ..cohort.pairing import pair_cases, with_ctas
    from ..cohort.runner import run_cohort
    from ..cohort.scoring import Scoring
    from ..outputs import claimed

    with friendly_errors():
        executor = executor_for(settings, jobs, scheduler)
        pairing = with_ctas(pair_cases(predictions, references, myocardium), cta, series)
        scoring = Scoring(
            settings=settings,
            labels=tuple(label or ()),
            segment=segment,
            reference_labels=tuple(reference_label or ()),
            reference_segment=reference_segment,
            myocardium_labels=tuple(myocardium_label or ()),
            myocardium_segment=myocardium_segment,
            sweep=sweep,
            report=not any(pair.reference for pair in pairing.pairs) if report is None else report,
        )
        files = cohort_files(out, [predictions, references, myocardium, cta])
        for note in pairing.notes:
            warn(note)
        with claimed(out):
            with logged_progress() as progress:
                outcomes = run_cohort(pairing.pairs, out, scoring, executor=executor, progress=progress)
            from ..cohort.pages.summary import write_cohort

            write_cohort(outcomes, files, pairing.notes)
    print_outcomes(outcomes, out)
    raise typer.Exit(exit_code(outcomes))


def executor_for(settings: Settings, jobs: int, scheduler: str | None) -> Executor:
    if settings.solver == "svzerod" and not scheduler:
        require_extra("svzerod", "svzerod")
    return choose_executor(jobs, scheduler)
