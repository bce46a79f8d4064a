"""A second worker, which prepares one case of a worklist ahead of its turn."""

from collections.abc import Callable, Hashable

from .child.serve import Ending
from .worker import Listener, Request, Task, Worker


class CaseLoader:
    """It holds one case at most, and leaves the panel's own worker free."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        self._on_end = on_end
        self._worker: Worker | None = None
        self._request: Request | None = None
        self._key: Hashable = None
        self._ending: Ending | None = None

    @property
    def busy(self) -> bool:
        return self._request is not None

    def want(self, key: Hashable, task: Task) -> None:
        """Unless that is under way or done."""
        if key != self._key:
            self._drop()
            if not (self._worker and self._worker.alive):
                self._worker = Worker()
            self._request, self._key = self._worker.submit(task, Listener(self._end)), key

    def take(self) -> Ending | None:
        """None until it is ready."""
        if ending := self._ending:
            self._drop()
        return ending

    def close(self) -> None:
        self._drop()
        if self._worker:
            self._worker.stop()

    def _drop(self) -> None:
        if self._request:
            self._request.abandon()
        self._request = self._key = self._ending = None

    def _end(self, ending: Ending) -> None:
        self._request, self._ending = None, ending
        self._on_end()
