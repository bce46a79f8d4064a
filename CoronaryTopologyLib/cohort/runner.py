"""The one runner: any task over many pairs, and scoring a cohort with it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from sys import intern
from typing import Any

from ..outputs import claimed, withdraw
from ..progress import Progress, silent
from .executors import Executor, in_process
from .outcome import Outcome
from .pairing import Pair
from .parcel import Parcel, Task
from .ranking import ranked
from .resuming import ResumingScorer
from .reviewed import after_review, corrected, with_standing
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
    """Score every pair, and each reader's correction, that has no valid result under `out`; and rank them for review.

    A pair that gets no score keeps no earlier one.
    """
    with claimed(out):
        task = partial(ResumingScorer, scoring, out.absolute())
        pairs = [with_standing(_absolute(pair), out) for pair in pairs]
        corrections = {pair: correction for pair in pairs if (correction := corrected(pair))}
        every = [*pairs, *corrections.values()]
        done = dict(zip(every, run_pairs(every, task, executor=executor, progress=progress), strict=True))
        stale = [pair for pair, each in done.items() if each.status != "ok"]
        stale += [replace(pair, is_correction=True) for pair in pairs if pair not in corrections]
        for pair in (each for each in stale if result_folder(out, each).is_dir()):
            withdraw(result_files(out, pair))
            withdraw(record_files(result_folder(out, pair)))
    return ranked(
        [after_review(done[pair], done[corrections[pair]] if pair in corrections else None) for pair in pairs]
    )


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
            sharing[pair.reference or pair.cta or pair, pair.myocardium, pair.cta, pair.series].append(pair)
    progress(0, f"Working on {len(pairs) - len(done):,} files")
    for outcome in executor([Parcel(tuple(group), task) for group in sharing.values()]):
        # Each row's own copies of the column names would outweigh its numbers.
        values = {intern(column): value for column, value in outcome.values.items()}
        done[outcome.pair] = replace(outcome, values=values)
        progress(len(done) / len(pairs), f"{len(done):,} of {len(pairs):,}: case {outcome.pair}")
    return [done[pair] for pair in pairs]


def _absolute(pair: Pair) -> Pair:
    """A worker's current folder is not ours."""
    paths: dict[str, Any] = {role: path.absolute() for role, path in pair.inputs.items()}
    return replace(pair, **paths)
