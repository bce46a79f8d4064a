"""The one job that the module runs at a time, and how it is going."""

from collections.abc import Callable
from typing import Any

import slicer

from CoronaryTopologyLib import InputError

from .child.job import Job


class Work:
    def __init__(self, on_change: Callable[[], None] = lambda: None, on_log: Callable[[str], None] = print) -> None:
        self._on_change, self._on_log = on_change, on_log
        self._job: Job | None = None
        self._ended: Job | None = None  # kept, because a QProcess must not be destroyed while it is emitting
        self.fraction = 0.0
        self.status = ""
        self.failed = False

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, title: str, task: Callable[..., Any], apply: Callable[[Any], str | None]) -> None:
        """`apply` gets the task's value, and may return a status. The scene is untouched until then."""
        if self.busy:
            raise InputError("Other work is still running. Wait for it, or cancel it.")
        self._job = Job(task, self._progress, self._on_log, lambda value, error: self._end(apply, value, error))
        self.failed = False
        self._progress(0.0, title)

    def run(self, title: str, task: Callable[..., Any]) -> Any:
        """Waits for the task's value."""
        values: list[Any] = []
        self.start(title, task, values.append)
        self.wait()
        return values[0]

    def wait(self) -> None:
        """For scripts. Raises `InputError` if the job fails."""
        while self._job:
            self._job.pump()
            slicer.app.processEvents()
        if self.failed:
            raise InputError(self.status)

    def cancel(self) -> None:
        if job := self._job:
            self._ended, self._job = job, None
            job.cancel()
            self.report("Cancelled.")

    def report(self, status: str, *, failed: bool = False) -> None:
        self.status, self.failed = status, failed
        if status:
            self._on_log(status)
        self._on_change()

    def _progress(self, fraction: float, step: str) -> None:
        self.fraction = fraction
        self.report(step)

    def _end(self, apply: Callable[[Any], str | None], value: Any, error: str | None) -> None:
        self._ended, self._job = self._job, None
        status, failed = error or "The result could not be shown. The Python console says why.", True
        try:
            if error is None:
                status, failed = apply(value) or "", False
        except InputError as problem:
            status = str(problem)
        finally:
            self.report(status, failed=failed)
