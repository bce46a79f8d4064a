"""Scoring a cohort from its pairs to cases.csv."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...outputs import staged_folder
from ...progress import Progress, silent
from .batch import Batch
from .cases_table import write_cases
from .executors import Executor, in_process
from .outcome import Outcome
from .pairing import Pair
from .scoring import Scoring


def run_cohort(
    pairs: Sequence[Pair],
    out: Path,
    scoring: Scoring = Scoring(),  # noqa: B008 (Scoring is frozen)
    *,
    executor: Executor = in_process,
    progress: Progress = silent,
) -> list[Outcome]:
    """Score every pair that has no valid result under `out`, and write cases.csv there.

    The outcomes are in the order of `pairs`. A bad case becomes an error among them; it never raises.
    """
    with staged_folder(out):
        pass  # fails now, not after hours of work, if nothing can be written there
    pairs = [_absolute(pair) for pair in pairs]
    done: dict[Pair, Outcome] = {}
    by_reference = defaultdict(list)
    for pair in pairs:
        if pair.problem:
            done[pair] = Outcome(pair, "error", pair.problem)
        elif pair.prediction is None:
            done[pair] = Outcome(pair, "missing", f"Case {pair} has no prediction.")
        else:
            by_reference[pair.reference, pair.myocardium].append(pair)
    batches = [Batch(tuple(group), scoring, out.absolute()) for group in by_reference.values()]
    progress(0, f"Scoring {len(pairs) - len(done):,} predictions")
    for outcome in executor(batches):
        done[outcome.pair] = outcome
        progress(len(done) / len(pairs), f"{len(done):,} of {len(pairs):,}: case {outcome.pair}")
    outcomes = [done[pair] for pair in pairs]
    write_cases(out / "cases.csv", outcomes)
    return outcomes


def _absolute(pair: Pair) -> Pair:
    """A worker's current folder is not ours."""
    prediction, reference, myocardium = (
        path and path.absolute() for path in (pair.prediction, pair.reference, pair.myocardium)
    )
    return replace(pair, prediction=prediction, reference=reference, myocardium=myocardium)
