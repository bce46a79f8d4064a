"""The compare command."""

from pathlib import Path
from typing import Annotated

import typer

from ..report.console import friendly_errors, warn
from ..settings import Settings
from . import options
from .cohort import JobsOption, MyocardiumOption, SchedulerOption, executor_for

TABLE = "The table"


@options.with_settings(options.for_any_case)
def compare(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=DIR...",
            help="Each method's name and its folder: of masks, of seed-N folders, of an nnU-Net fold, or of a trainer "
            "with its folds. Repeat a name for each of its seeds. A study's folder needs no name.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the tables and pages. The same command again resumes.")],
    references: Annotated[
        Path | None,
        typer.Option(help="The folder of reference masks, such as nnU-Net's labelsTr. A study has its own."),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            "--metrics",
            metavar="KEYS",
            help="The table's columns, as in dice,hd95_mm,bcs.",
            rich_help_panel=TABLE,
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Test each method against this one, and not against the best.", rich_help_panel=TABLE
        ),
    ] = None,
    intervals: Annotated[
        bool, typer.Option("--intervals", help="Show 95% confidence intervals in place of SDs.", rich_help_panel=TABLE)
    ] = False,
    groups: Annotated[
        Path | None,
        typer.Option(help="A CSV or .xlsx that describes the cases, for tables by subgroup.", rich_help_panel=TABLE),
    ] = None,
    group_by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="A column of --groups; repeat for more. By default each with up to 8 values.",
            rich_help_panel=TABLE,
        ),
    ] = None,
    common_cases: Annotated[
        bool,
        typer.Option(
            "--common-cases",
            help="Leave out the cases that a method lacks, rather than give it the worst score.",
            rich_help_panel=TABLE,
        ),
    ] = False,
    myocardium: MyocardiumOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    reference_label: options.LabelOption = None,
    reference_segment: options.SegmentOption = None,
    myocardium_label: options.LabelOption = None,
    myocardium_segment: options.SegmentOption = None,
    *,
    settings: Settings,
) -> None:
    """Compare methods on the same cases, and write a paper's table. Exits with 1 if a prediction failed."""
    from ..cohort.comparison.comparing import answer
    from ..cohort.comparison.values import Question
    from ..cohort.pages.terminal import logged_progress, print_comparison
    from ..cohort.scoring import Scoring

    with friendly_errors():
        scoring = Scoring(
            settings=settings,
            labels=tuple(label or ()),
            segment=segment,
            reference_labels=tuple(reference_label or ()),
            reference_segment=reference_segment,
            myocardium_labels=tuple(myocardium_label or ()),
            myocardium_segment=myocardium_segment,
        )
        question = Question(
            methods=list(map(_named, methods)),
            references=references,
            myocardium=myocardium,
            metrics=metric or (),
            baseline=baseline,
            intervals=intervals,
            groups=groups,
            group_by=group_by or (),
            common_cases=common_cases,
        )
        with logged_progress() as progress:
            found = answer(question, out, scoring, executor_for(settings, jobs, scheduler), progress, warn)
    print_comparison(found.tables[0], found.outcomes, out)
    raise typer.Exit(int(any(each.status == "error" for each in found.outcomes)))


def _named(text: str) -> tuple[str, Path]:
    """A name may hold = too, and so may a path."""
    splits = [(text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == "=" and 0 < at < len(text) - 1]
    ways = [(name, Path(folder).expanduser()) for name, folder in (*splits, ("", text))]
    return next((each for each in ways if each[1].is_dir()), ways[0])
