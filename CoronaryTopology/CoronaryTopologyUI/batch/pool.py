"""Running a cohort's parcels in several workers. Python's own pools can hang in Slicer, which is a launcher."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

import slicer

from CoronaryTopologyLib.cohort.executors import spread
from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.cohort.parcel import Parcel

from ..child import cohort_tasks
from ..child.serve import Ending
from ..worker import Listener, Worker


def in_workers(parcels: Sequence[Parcel], *, jobs: int, alone: bool = False) -> Iterator[Outcome]:
    """A worker that dies is replaced, and costs only the pair that killed it. `alone` spares the shared worker."""
    waiting = deque(spread(parcels, jobs) if parcels else ())
    idle = [] if alone or not waiting else [Worker.shared()]
    own: list[Worker] = []
    running: dict[Worker, Parcel] = {}
    ended: deque[tuple[Worker, Ending]] = deque()

    def on_end(worker: Worker, ending: Ending) -> None:
        ended.append((worker, ending))

    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                if not (idle := [each for each in idle if each.alive]):
                    own += (idle := [Worker()])
                running[worker := idle.pop()] = parcel = waiting.popleft()
                worker.submit(partial(cohort_tasks.outcomes, parcel), Listener(partial(on_end, worker)))
            for worker in running:
                worker.pump()
            slicer.app.processEvents()
            while ended:
                worker, ending = ended.popleft()
                parcel = running.pop(worker)
                idle.append(worker)
                if ending.error is None:
                    yield from ending.value
                elif len(parcel.pairs) > 1:
                    waiting += parcel.split(len(parcel.pairs))
                else:
                    yield Outcome(parcel.pairs[0], "error", f"{parcel.pairs[0].prediction}: {ending.error}")
    finally:
        for worker in (*own, *running):
            worker.stop()
