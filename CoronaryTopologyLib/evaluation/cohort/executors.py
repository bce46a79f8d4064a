"""Where batches run: in this process, in joblib's workers, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from itertools import chain
from math import ceil

from ...errors import InputError, require_extra
from .batch import Batch
from .outcome import Outcome

Executor = Callable[[Sequence[Batch]], Iterator[Outcome]]
"""Yields one outcome for each pair, in any order."""

CONNECT_TIMEOUT_S = 10
IDLE_WORKER_TIMEOUT_S = 10  # the workers of a killed command leave after this long


def in_process(batches: Sequence[Batch]) -> Iterator[Outcome]:
    for batch in batches:
        yield from batch.outcomes()


def with_joblib(batches: Sequence[Batch], *, jobs: int) -> Iterator[Outcome]:
    """`jobs` as joblib counts them: -1 is one for each core."""
    from joblib import effective_n_jobs

    jobs = effective_n_jobs(jobs or 1)
    if jobs == 1:
        yield from in_process(batches)
        return
    waiting = {batch.pairs[0]: batch for batch in _spread(batches, jobs)}
    while waiting:
        try:
            for outcomes in _in_workers(list(waiting.values()), jobs):
                del waiting[outcomes[0].pair]
                yield from outcomes
        except BrokenExecutor:
            running = [waiting.pop(first) for first in list(waiting)[:jobs]]
            yield from _one_by_one(running, lambda single: chain(*_in_workers([single], jobs)), BrokenExecutor)


def with_dask(batches: Sequence[Batch], *, scheduler: str) -> Iterator[Outcome]:
    """The workers need this package, and the files under the same paths. Dask repeats a lost worker's batches."""
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}. Check the address.") from error
    with client:
        try:
            parts = _spread(batches, sum(client.nthreads().values()))
            futures = client.map(_score, parts, pure=False)
            suspects = []
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield from future.result()
                except KilledWorker:
                    suspects.append(parts[futures.index(future)])
            yield from _one_by_one(suspects, lambda one: client.submit(_score, one, pure=False).result(), KilledWorker)
        except (CancelledError, OSError, ImportError, RuntimeError) as error:
            raise InputError(
                f"The Dask cluster at {scheduler} stopped the work ({error}). Check that it is up and has this "
                "version of CoronaryTopology, then run the command again to resume."
            ) from error


def _score(batch: Batch) -> list[Outcome]:
    return list(batch.outcomes())


def _in_workers(batches: Sequence[Batch], jobs: int) -> Iterator[list[Outcome]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=IDLE_WORKER_TIMEOUT_S):
        parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered")
    return parallel(delayed(_score)(batch) for batch in batches)


def _spread(batches: Sequence[Batch], workers: int) -> list[Batch]:
    """Longest first. A reference is shared out only if a worker would otherwise have none."""
    parts = [part for batch in batches for part in batch.split(max(1, ceil(workers / len(batches))))]
    return sorted(parts, key=lambda part: -len(part.pairs))


def _one_by_one(
    suspects: Sequence[Batch], score: Callable[[Batch], Iterable[Outcome]], death: type[Exception]
) -> Iterator[Outcome]:
    """A dead worker takes innocent batches with it, so only a pair that kills one alone is blamed."""
    for single in (single for batch in suspects for single in batch.split(len(batch.pairs))):
        try:
            yield from score(single)
        except death:
            (pair,) = single.pairs
            yield Outcome(pair, "error", f"The worker died on {pair.prediction}, most likely for lack of memory.")
