"""Where parcels run: in this process, in joblib's workers, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from functools import partial
from itertools import chain
from math import ceil

from ..errors import InputError, require_extra
from .outcome import Outcome
from .parcel import Parcel

Executor = Callable[[Sequence[Parcel]], Iterator[Outcome]]
"""Yields one outcome for each pair, in any order."""

CONNECT_TIMEOUT_S = 10
IDLE_WORKER_TIMEOUT_S = 10  # the workers of a killed command leave after this long


def choose_executor(jobs: int = 1, scheduler: str | None = None) -> Executor:
    """As the options --jobs and --scheduler ask."""
    if scheduler and jobs != 1:
        raise InputError("Give --jobs or --scheduler, not both: a cluster has its own workers.")
    return partial(with_dask, scheduler=scheduler) if scheduler else partial(with_joblib, jobs=jobs)


def in_process(parcels: Sequence[Parcel]) -> Iterator[Outcome]:
    for parcel in parcels:
        yield from parcel.outcomes()


def with_joblib(parcels: Sequence[Parcel], *, jobs: int) -> Iterator[Outcome]:
    """`jobs` as joblib counts them: -1 is one for each core."""
    from joblib import effective_n_jobs

    jobs = effective_n_jobs(jobs or 1)
    if jobs == 1:
        yield from in_process(parcels)
        return
    waiting = {parcel.pairs[0]: parcel for parcel in spread(parcels, jobs)}
    while waiting:
        try:
            for outcomes in _in_workers(list(waiting.values()), jobs):
                del waiting[outcomes[0].pair]
                yield from outcomes
        except BrokenExecutor:
            running = [waiting.pop(first) for first in list(waiting)[:jobs]]
            yield from one_by_one(running, lambda single: chain(*_in_workers([single], jobs)), BrokenExecutor)


def with_dask(parcels: Sequence[Parcel], *, scheduler: str) -> Iterator[Outcome]:
    """The workers need this package, and the files under the same paths. Dask repeats a lost worker's parcels."""
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}. Check the address.") from error
    with client:
        try:
            parts = spread(parcels, sum(client.nthreads().values()))
            futures = client.map(outcomes_of, parts, pure=False)
            suspects = []
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield from future.result()
                except KilledWorker:
                    suspects.append(parts[futures.index(future)])
            yield from one_by_one(
                suspects, lambda one: client.submit(outcomes_of, one, pure=False).result(), KilledWorker
            )
        except (CancelledError, OSError, ImportError, RuntimeError) as error:
            raise InputError(
                f"The Dask cluster at {scheduler} stopped the work ({error}). Check that it is up and has this "
                "version of CoronaryTopology, then run the command again to resume."
            ) from error


def outcomes_of(parcel: Parcel) -> list[Outcome]:
    return list(parcel.outcomes())


def _in_workers(parcels: Sequence[Parcel], jobs: int) -> Iterator[list[Outcome]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=IDLE_WORKER_TIMEOUT_S):
        parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered")
    return parallel(delayed(outcomes_of)(parcel) for parcel in parcels)


def spread(parcels: Sequence[Parcel], workers: int) -> list[Parcel]:
    """Longest first. A reference is shared out only if a worker would otherwise have none."""
    parts = [part for parcel in parcels for part in parcel.split(max(1, ceil(workers / len(parcels))))]
    return sorted(parts, key=lambda part: -len(part.pairs))


def one_by_one(
    suspects: Sequence[Parcel], score: Callable[[Parcel], Iterable[Outcome]], death: type[Exception]
) -> Iterator[Outcome]:
    """A dead worker takes innocent parcels with it, so only a pair that kills one alone is blamed."""
    for single in (single for parcel in suspects for single in parcel.split(len(parcel.pairs))):
        try:
            yield from score(single)
        except death:
            (pair,) = single.pairs
            yield Outcome(pair, "error", f"The worker died on {pair.prediction}, most likely for lack of memory.")
