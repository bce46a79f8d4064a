"""The one runner: any task over many pairs, and scoring a cohort with it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from sys import intern

from ..outputs import claimed, withdraw
from ..progress import Progress, silent
from .executors import Executor, in_process
from .outcome import Outcome
from .pairing import Pair
from .parcel import Parcel, Task
from .resuming import ResumingScorer
from .scoring import Scoring
from .store import record_files, result_files, result_folder


def run_cohort(
    pairs: Sequence[Pair],
    out: Path,
    scoring: Scoring = Scoring(),  # noqa: B008 (Scoring is frozen)
    *,
    executor: Executor = in_process,
    progress: Progress = silent,
) -> list[Outcome]:
    """Score every pair that has no valid result under `out`. A pair that gets no score keeps no earlier one."""
    with claimed(out):
        task = partial(ResumingScorer, scoring, out.absolute())
        outcomes = run_pairs(pairs, task, executor=executor, progress=progress)
        for unscored in (each.pair for each in outcomes if each.status != "ok"):
            withdraw(result_files(out, unscored))
            withdraw(record_files(result_folder(out, unscored)))
    return outcomes


def run_pairs(
    pairs: Sequence[Pair], task: Task, *, executor: Executor = in_process, progress: Progress = silent
) -> list[Outcome]:
    """The outcomes are in the order of `pairs`. A bad case becomes an error among them; it never raises."""
    pairs = [_absolute(pair) for pair in pairs]
    done: dict[Pair, Outcome] = {}
    sharing = defaultdict(list)
    for pair in pairs:
        if pair.problem:
            done[pair] = Outcome(pair, "error", pair.problem)
        elif pair.prediction is None:
            done[pair] = Outcome(pair, "missing", f"Case {pair} has no prediction.")
        else:
            sharing[pair.reference or pair, pair.myocardium].append(pair)
    progress(0, f"Working on {len(pairs) - len(done):,} files")
    for outcome in executor([Parcel(tuple(group), task) for group in sharing.values()]):
        # Each row's own copies of the column names would outweigh its numbers.
        values = {intern(column): value for column, value in outcome.values.items()}
        done[outcome.pair] = replace(outcome, values=values)
        progress(len(done) / len(pairs), f"{len(done):,} of {len(pairs):,}: case {outcome.pair}")
    return [done[pair] for pair in pairs]


def _absolute(pair: Pair) -> Pair:
    """A worker's current folder is not ours."""
    prediction, reference, myocardium = (
        path and path.absolute() for path in (pair.prediction, pair.reference, pair.myocardium)
    )
    return replace(pair, prediction=prediction, reference=reference, myocardium=myocardium)
