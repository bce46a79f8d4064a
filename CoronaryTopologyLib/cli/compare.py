"""The compare command."""

from pathlib import Path
from typing import Annotated
from unicodedata import normalize

import typer

from ..errors import InputError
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
            help="Each method's name and its folder: of masks, of an nnU-Net fold, or of a trainer with its folds.",
        ),
    ],
    references: Annotated[Path, typer.Option(help="The folder of reference masks, such as nnU-Net's labelsTr.")],
    out: Annotated[Path, typer.Option(help="The folder for the tables and pages. The same command again resumes.")],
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
    groups: Annotated[
        Path | None,
        typer.Option(help="A CSV or .xlsx that describes the cases, for tables by subgroup.", rich_help_panel=TABLE),
    ] = None,
    group_by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="A column of --groups; repeat for more. By default all.", rich_help_panel=TABLE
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
    from ..cohort.cases_table import cohort_files
    from ..cohort.comparison.export import FILES, write_comparison
    from ..cohort.groups import read_groups
    from ..cohort.measures import chosen_measures
    from ..cohort.methods import pair_methods
    from ..cohort.pages.terminal import logged_progress, print_comparison
    from ..cohort.pages.wording import void_predictions
    from ..cohort.runner import run_cohort
    from ..cohort.scoring import Scoring
    from ..outputs import claimed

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
        keys, executor = chosen_measures(metric or ()), executor_for(settings, jobs, scheduler)
        if group_by and not groups:
            raise InputError("--group-by names a column of the file given with --groups. Give that too.")
        folders = _folders(methods)
        files = cohort_files(out, [groups, references, myocardium, *folders.values()], FILES)
        pairing = pair_methods(folders, references, myocardium, common_only=common_cases)
        cases = list(dict.fromkeys(pair.case for pair in pairing.pairs))
        subgroups = read_groups(groups, cases, group_by or ()) if groups else None
        notes = [*pairing.notes, *(subgroups.notes if subgroups else ())]
        for note in notes:
            warn(note)
        with claimed(out):
            with logged_progress() as progress:
                outcomes = run_cohort(pairing.pairs, out, scoring, executor=executor, progress=progress)
            for note in (void := void_predictions(outcomes)):
                warn(note)
            table = write_comparison(outcomes, files, keys, subgroups, notes + void, pairing.left_out)
    print_comparison(table, outcomes, out)
    raise typer.Exit(int(any(each.status == "error" for each in outcomes)))


def _folders(methods: list[str]) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for text in methods:
        # A name may hold = too, and so may a path.
        splits = [(text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == "=" and 0 < at < len(text) - 1]
        if not splits:
            raise InputError(f"{text!r} is not NAME=DIR. Name each method, as in nnU-Net=results/fold_0.")
        name, folder = next((each for each in splits if Path(each[1]).expanduser().is_dir()), splits[0])
        name = normalize("NFC", " ".join(name.split()))
        if not name or name.casefold() in map(str.casefold, folders):
            raise InputError(f"{text!r} needs a name that no other method has, in any letter case.")
        folders[name] = Path(folder).expanduser()
    return folders
