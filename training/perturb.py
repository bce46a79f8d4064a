"""python -m training.perturb: sever, narrow, prune and cut each tree, and see how far each metric moves."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.metrics.table import METRICS
from CoronaryTopologyLib.report.console import console, friendly_errors, warn
from CoronaryTopologyLib.settings import Alignment, Settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Labels = Annotated[list[int] | None, typer.Option(help="A label to read; repeat for more. By default all but 0.")]


@app.command()
def perturb(
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS", help="A folder of masks, a study's folder or a CSV, as for cohort.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the tables and the figure.")],
    references: Annotated[
        Path | None, typer.Option(help="The folder of references. With none, each mask is its own reference.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="How many random places each edit tries in a case.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="With the case's name, it picks the places.")] = 0,
    jobs: Annotated[int, typer.Option(min=-1, help="Worker processes; -1 is one for each core.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler instead.")] = None,
    align: Annotated[Alignment, typer.Option(help="index ignores the predictions' headers.")] = Settings.align,
    label: Labels = None,
    reference_label: Labels = None,
) -> None:
    """Sever, narrow, prune and cut each tree, and plot how far each metric moves. Exits with 1 if a case failed."""
    from CoronaryTopologyLib.cohort.executors import choose_executor
    from CoronaryTopologyLib.cohort.pages.terminal import logged_progress
    from CoronaryTopologyLib.cohort.pairing import pair_cases
    from CoronaryTopologyLib.cohort.runner import run_pairs
    from CoronaryTopologyLib.cohort.scoring import Scoring
    from CoronaryTopologyLib.outputs import claimed

    from .perturbation.summary import SHOWN, movement, study_files, write_study
    from .perturbation.trials import Perturber, trials_of

    with friendly_errors():
        files = study_files(out, predictions)
        pairs = pair_cases(predictions, references).pairs
        if not any(pair.reference for pair in pairs):
            console.print("There are no references, so each mask is its own.")
            pairs, reference_label = tuple(replace(pair, reference=pair.prediction) for pair in pairs), label
        scoring = Scoring(
            settings=Settings(align=align), labels=tuple(label or ()), reference_labels=tuple(reference_label or ())
        )
        task = partial(Perturber, scoring, out.absolute(), seed, repeats)
        with claimed(out), logged_progress() as progress:
            subjects = run_pairs(pairs, task, executor=choose_executor(jobs, scheduler), progress=progress)
        for subject in subjects:
            if not trials_of(subject):
                warn(f"Case {subject.pair} is left out. {subject.message}")
        if not (studied := sum(bool(trials_of(subject)) for subject in subjects)):
            raise InputError(f"No case in {predictions} could be studied, for the reasons above.")
        moved = movement(subjects)
        write_study(subjects, moved, files)
    title = f"Mean absolute change, from {studied:,} of {len(subjects):,} masks"
    table = Table("Edit", *(Column(METRICS[key].label, justify="right") for key in SHOWN), title=title, box=None)
    for edit, changes in moved.items():
        table.add_row(edit, *("–" if changes[key] is None else f"{changes[key]:.4f}" for key in SHOWN))
    console.print(table)
    console.print(f"Wrote perturbation.png, perturbation.csv and trials.csv in {out}.", soft_wrap=True)
    raise typer.Exit(int(any(subject.status != "ok" for subject in subjects)))


if __name__ == "__main__":
    app(prog_name="python -m training.perturb")
