"""python -m training.study: backbones × losses × seeds, from one settings file."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from CoronaryTopologyLib.errors import InputError, require_extra
from CoronaryTopologyLib.outputs import clear_abandoned
from CoronaryTopologyLib.report.console import console, friendly_errors, progress_bar, warn

from .recipe import TRAINING_MODULES

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def study(
    settings: Annotated[
        str, typer.Argument(metavar="SETTINGS", help="A TOML file, or one that we ship: `paper` or `phantom`.")
    ],
    out: Annotated[Path, typer.Option(help="The study's folder. The same command again skips what is done.")],
    data: Annotated[str | None, typer.Option(help="As for training.fit; replaces the file's data.")] = None,
    executor: Annotated[
        Literal["direct", "local", "slurm"],
        typer.Option(
            help="`direct` runs each in turn, in this terminal. `local` does so through submitit, with logs in files. "
            "`slurm` queues them all and returns."
        ),
    ] = "direct",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan and its cost, check all that it needs, and start nothing.")
    ] = False,
) -> None:
    """Train each baseline, then its fine-tunes, and predict the test cases for `coronary-topology cohort`."""
    with friendly_errors():
        require_extra("train", *TRAINING_MODULES, "submitit")
        if failed := _run(settings, out.resolve(), data, executor, dry_run):
            warn(f"These runs failed, and the same command tries them again: {', '.join(failed)}.")
            raise SystemExit(1)


def _run(settings: str, out: Path, data: str | None, executor: str, dry_run: bool) -> list[str]:
    from .data.cases import ROLES
    from .data.dataset import prepare, split_cases
    from .data.phantoms import is_phantom
    from .studies.checks import reading_problems, refuse_any
    from .studies.executors import run_in_turn, submit_to_slurm
    from .studies.job import StudyJob, write_references
    from .studies.plan import read_plan
    from .studies.rehearsal import rehearse

    plan = read_plan(settings, out, data)
    shared = plan.runs[0].recipe
    listing = split_cases(shared)
    tests = tuple(case for case in listing.cases if case.role == "test")
    if not tests and not listing.problems:
        raise InputError(f"{shared.data} has no test cases to predict. Set test_fraction under [training].")
    jobs = [StudyJob(run, tests) for run in plan.runs]
    counts = ", ".join(f"{sum(case.role == role for case in listing.cases)} {role}" for role in ROLES)
    console.print(f"{len(jobs)} runs on {listing.name}: {counts}.", soft_wrap=True)
    finished = {run.name for run in plan.runs if run.folder.is_finished(run.recipe)}
    for job in jobs:
        recipe = job.run.recipe
        job.run.folder.check(recipe, listing.cases)
        if recipe.init and job.run.baseline not in finished and job.run.folder.best.exists():
            raise InputError(
                f"{job.run.baseline} would train further, but {job.run.folder.path} has already started from it. "
                "Restore the baseline's epochs and patience, or delete its fine-tunes."
            )
        console.print(
            f"  {job.run.name:<34}{recipe.epochs:>4} epochs, learning rate {recipe.learning_rate:<8g}{job.state}",
            soft_wrap=True,
        )
    with progress_bar() as progress:
        for sentence in rehearse(plan, listing, progress, on_slurm=executor == "slurm"):
            console.print(sentence, soft_wrap=True)
        if dry_run:
            refuse_any([] if is_phantom(shared.data) else reading_problems(listing.cases, shared, progress))
            for note in listing.notes:
                warn(note)
            console.print("The data, the weights, the devices and the disk are in order.")
            return []

    for folder in (out / "references", *(each for run in plan.runs for each in (run.folder.path, run.predictions))):
        clear_abandoned(folder)
    # Once, here: all runs then share the cache, and bad data stops the study before anything is queued.
    with progress_bar() as progress:
        dataset = prepare(shared, progress)
        progress(1, "Writing the test references")
        write_references(dataset.cases["test"], out / "references", plan.runs[0])
    for note in dataset.notes:
        warn(note)
    remaining, failed = [job for job in jobs if job.state != "done"], []
    if executor == "slurm":
        submit_to_slurm(remaining, plan.slurm, out / "logs")
    else:
        failed = run_in_turn(remaining, out / "logs" if executor == "local" else None)
    console.print("When every run is done, score them for training.stats, or write the paper's table:")
    for name, inner in (("cohort", "cohort"), ("compare", "comparison")):
        command = ["coronary-topology", name, out, "--references", out / "references", "--out", out / inner]
        console.print(f"  {shlex.join(map(str, command))}", soft_wrap=True)
    return failed


if __name__ == "__main__":
    app()
