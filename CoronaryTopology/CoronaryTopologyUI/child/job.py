"""One task in a child process, with progress, a log and cancelling."""

import json
import os
import pickle
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import qt
import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.progress import Progress

from ..paths import LIBRARY_PARENT, MODULE_FOLDER
from . import worker

PATIENCE_MS = 5000


class Job:
    """Runs `task(progress=...)`, a partial of a function in this package. `on_end` gets its value and its error."""

    def __init__(
        self,
        task: Callable[..., Any],
        on_progress: Progress,
        on_log: Callable[[str], None],
        on_end: Callable[[Any, str | None], None],
    ) -> None:
        self._on_progress, self._on_log, self._on_end = on_progress, on_log, on_end
        self._pid: int | None = None
        self._unread = b""
        self._cancelled = False
        self._process = qt.QProcess()
        self._process.setProcessChannelMode(qt.QProcess.MergedChannels)
        self._process.connect("readyReadStandardOutput()", self._read)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._finish)
        self._folder = Path(mkdtemp(prefix="CoronaryTopology-", dir=slicer.app.temporaryPath))
        try:
            self._start(task)
        except OSError as error:
            shutil.rmtree(self._folder)
            raise InputError(f"Cannot start the work in {slicer.app.temporaryPath}: {error}") from error

    def pump(self) -> None:
        """Let the job report, for callers that wait for it outside the event loop."""
        self._process.waitForFinished(50)

    def cancel(self) -> None:
        """Returns once the process and its files are gone. `on_end` is not called."""
        self._cancelled = True
        while self._pid is None and self._process.waitForReadyRead(PATIENCE_MS):
            pass
        # PythonSlicer is a launcher, and killing it alone would leave the interpreter running.
        if self._pid is not None:
            with suppress(OSError):
                os.kill(self._pid, signal.SIGTERM)
        if not self._process.waitForFinished(PATIENCE_MS):
            self._process.kill()
            self._process.waitForFinished(PATIENCE_MS)

    def _start(self, task: Callable[..., Any]) -> None:
        with (self._folder / worker.TASK_FILE).open("wb") as file:
            pickle.dump(task, file, pickle.HIGHEST_PROTOCOL)
        arguments = [worker.__file__, self._folder, MODULE_FOLDER, LIBRARY_PARENT]
        self._process.start(shutil.which("PythonSlicer") or "PythonSlicer", [str(each) for each in arguments])
        if not self._process.waitForStarted(PATIENCE_MS):
            raise OSError(f"PythonSlicer did not start ({self._process.errorString()}).")

    def _read(self) -> None:
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        for line in filter(None, (each.decode(errors="replace").rstrip() for each in lines)):
            if not line.startswith(worker.MESSAGE_PREFIX):
                self._on_log(line)
            elif "pid" in (message := json.loads(line.removeprefix(worker.MESSAGE_PREFIX))):
                self._pid = message["pid"]
            else:
                self._on_progress(message["fraction"], message["step"])

    def _finish(self, exit_code: int) -> None:
        try:
            with (self._folder / worker.OUTCOME_FILE).open("rb") as file:
                value, error = pickle.load(file)
        except (OSError, EOFError, pickle.UnpicklingError):
            value, error = (
                None,
                f"The process died (code {exit_code}), often for lack of memory. {worker.OUT_OF_MEMORY}",
            )
        shutil.rmtree(self._folder, ignore_errors=True)
        if not self._cancelled:
            self._on_end(value, error)
