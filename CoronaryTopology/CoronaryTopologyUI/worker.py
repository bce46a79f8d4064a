"""A child process that runs tasks in turn. One stays alive, so that it keeps its imports and its traced masks."""

import json
import os
import pickle
import shutil
import signal
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, ClassVar

import qt
import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.progress import Progress, silent

from .child import serve
from .child.serve import Ending
from .paths import LIBRARY_PARENT, MODULE_FOLDER

PATIENCE_MS = 5000
Task = Callable[..., Any]
"""A partial of a function that the worker can import. It is called with `progress`."""


@dataclass(frozen=True)
class Listener:
    on_end: Callable[[Ending], None] = lambda ending: None
    on_progress: Progress = silent
    on_log: Callable[[str], None] = print


@dataclass(eq=False)
class Request:
    worker: "Worker"
    folder: Path
    listener: Listener

    def abandon(self) -> None:
        """Returns at once. The task stops at its next step, and its listener hears no more."""
        self.listener = Listener(on_log=lambda line: None)
        with suppress(OSError):
            (self.folder / serve.UNWANTED_FILE).touch()


class Worker:
    _shared: ClassVar["Worker | None"] = None

    def __init__(self) -> None:
        self._requests: deque[Request] = deque()
        self._pid: int | None = None
        self._unread = b""
        self.alive = True
        self.cta_key: Hashable = None
        """Of the CTA that it holds, which is too large to send with each task."""
        self._process = qt.QProcess(slicer.app)  # owned by Qt, as it must not be destroyed while it is emitting
        self._process.setProcessChannelMode(qt.QProcess.MergedChannels)
        self._process.connect("readyReadStandardOutput()", self._read)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._finish)
        arguments = [serve.__file__, str(MODULE_FOLDER), str(LIBRARY_PARENT)]
        self._process.start(shutil.which("PythonSlicer") or "PythonSlicer", arguments)
        if not self._process.waitForStarted(PATIENCE_MS):
            self._process.deleteLater()
            raise InputError(f"PythonSlicer did not start ({self._process.errorString()}).")

    @classmethod
    def shared(cls) -> "Worker":
        if not (cls._shared and cls._shared.alive):
            cls._shared = cls()
        return cls._shared

    @classmethod
    def stop_shared(cls) -> None:
        if cls._shared:
            cls._shared.stop()

    @classmethod
    def empty_shared(cls) -> None:
        """It drops its masks, and stays ready."""
        if cls._shared and cls._shared.alive:
            cls._shared.cta_key = None
            cls._shared._send(None)

    def submit(self, task: Task, listener: Listener) -> Request:
        folder = None
        try:
            folder = Path(mkdtemp(prefix="CoronaryTopology-", dir=slicer.app.temporaryPath))
            with (folder / serve.TASK_FILE).open("wb") as file:
                pickle.dump(task, file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            if folder:
                shutil.rmtree(folder)
            raise InputError(f"Cannot start the work in {slicer.app.temporaryPath}: {error}") from error
        self._requests.append(request := Request(self, folder, listener))
        self._send(str(folder))
        return request

    def pump(self) -> None:
        """Let it report, for callers that wait outside the event loop."""
        if self.alive:
            self._process.waitForReadyRead(50)

    def stop(self) -> None:
        """Returns once the process and its files are gone."""
        while self.alive and self._pid is None and self._process.waitForReadyRead(PATIENCE_MS):
            pass
        if not self.alive:
            return
        self.alive = False
        # PythonSlicer is a launcher, and killing it alone would leave the interpreter running.
        if self._pid is not None:
            with suppress(OSError):
                os.kill(self._pid, signal.SIGTERM)
        if not self._process.waitForFinished(PATIENCE_MS):
            self._process.kill()
            self._process.waitForFinished(PATIENCE_MS)

    def _send(self, folder: str | None) -> None:
        self._process.write(qt.QByteArray(f"{json.dumps(folder)}\n".encode()))

    def _read(self) -> None:
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        for line in filter(None, (each.decode(errors="replace").rstrip() for each in lines)):
            listener = self._requests[0].listener if self._requests else Listener()
            if not line.startswith(serve.MESSAGE_PREFIX):
                listener.on_log(line)
            elif "pid" in (message := json.loads(line.removeprefix(serve.MESSAGE_PREFIX))):
                self._pid = message["pid"]
            elif "step" in message:
                listener.on_progress(message["fraction"], message["step"])
            elif self._requests:
                with (self._requests[0].folder / serve.OUTCOME_FILE).open("rb") as file:
                    ending = Ending(*pickle.load(file))
                self._end_first(ending)

    def _end_first(self, ending: Ending) -> None:
        request = self._requests.popleft()
        shutil.rmtree(request.folder, ignore_errors=True)
        if ending.unexpected and not self._requests:  # what it holds may be broken, or too large
            self.stop()
        request.listener.on_end(ending)

    def _finish(self, exit_code: int) -> None:
        self.alive = False
        self._process.deleteLater()  # or it would keep its callbacks for ever
        error = f"The process died (code {exit_code}), often for lack of memory. {serve.OUT_OF_MEMORY}"
        while self._requests:
            self._end_first(Ending(error=error, unexpected=True))
