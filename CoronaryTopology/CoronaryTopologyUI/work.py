"""The one task that the module runs at a time, and how it is going."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.progress import silent

from .child.serve import Ending
from .worker import Listener, Request, Task, Worker

Apply = Callable[[Any], str | None]
"""Gets a task's value, and may return a status. The scene is untouched until then."""


class Work:
    def __init__(self, on_change: Callable[[], None] = lambda: None, on_log: Callable[[str], None] = print) -> None:
        self._on_change, self._on_log = on_change, on_log
        self._request: Request | None = None
        self._alone = False
        self.renewing = False
        """Whether the task is a live renewal, which the user did not ask for and does not wait for."""
        self.fraction = 0.0
        self.status = ""
        self.failed = False

    @property
    def busy(self) -> bool:
        return self._request is not None and not self.renewing

    def start(self, title: str, task: Task, apply: Apply, *, alone: bool = False) -> None:
        """With `alone`, in a process that ends with the task: torch never gives its memory back."""
        if self.busy:
            raise InputError("Other work is still running. Wait for it, or cancel it.")
        self.drop_renewal()
        listener = Listener(partial(self._end, apply), self._progress, self._on_log)
        self._request, self._alone = (Worker() if alone else Worker.shared()).submit(task, listener), alone
        self._progress(0.0, title)

    def renew(self, task: Task, apply: Apply) -> None:
        self._request = Worker.shared().submit(task, Listener(partial(self._end, apply), silent, self._on_log))
        self._alone, self.renewing = False, True

    def drop_renewal(self) -> None:
        if self._request and self.renewing:
            self._request.abandon()
            self._request, self.renewing = None, False

    def run(self, title: str, task: Task, *, alone: bool = False) -> Any:
        """Waits for the task's value."""
        values: list[Any] = []
        self.start(title, task, values.append, alone=alone)
        self.wait()
        return values[0]

    def wait(self) -> None:
        """For scripts. Raises `InputError` if the task fails."""
        while self._request:
            self._request.worker.pump()
            slicer.app.processEvents()
        if self.failed:
            raise InputError(self.status)

    def cancel(self) -> None:
        """Ends the worker too, as a step may take minutes."""
        if request := self._request:
            self._request, self.renewing = None, False
            request.abandon()
            request.worker.stop()
            self.report("Cancelled.")

    def report(self, status: str, *, failed: bool = False) -> None:
        self.status, self.failed = status, failed
        if status:
            self._on_log(status)
        self._on_change()

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Slicer sends an exception in a slot to the console alone, and the button then seems dead."""
        try:
            yield
        except InputError as error:
            self.report(str(error), failed=True)
        except Exception as error:
            logging.getLogger("CoronaryTopology").exception("CoronaryTopology met an unexpected error")
            self._on_log(traceback.format_exc())
            self.report(f"Unexpected {type(error).__name__}: {error}. The log has the details.", failed=True)

    def _progress(self, fraction: float, step: str) -> None:
        self.fraction = fraction
        self.report(step)

    def _end(self, apply: Apply, ending: Ending) -> None:
        assert self._request is not None
        if self._alone:
            self._request.worker.stop()
        kept = self.status if self.renewing else ""
        self._request, self.renewing = None, False
        if ending.error is not None:
            self.report(ending.error, failed=True)
            return
        with self.reporting_errors():
            status = apply(ending.value)
            if not self.busy:  # `apply` may have started the next task
                self.report(status or kept)
