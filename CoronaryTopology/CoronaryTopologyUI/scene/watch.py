"""Noticing changes in the scene."""

from collections.abc import Callable, Iterable
from typing import Any

import qt
import vtk

QUIET_MS = 80


class Watch:
    """Calls back once the watched objects are quiet and the mouse is up: a stroke or a drag is hundreds of events."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._observed: list[tuple[Any, int]] = []
        self._closed = False
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)  # Slicer hides this property behind the static method
        self._timer.interval = QUIET_MS
        self._timer.connect("timeout()", self._call_back)

    def observe(self, subjects: Iterable[Any]) -> None:
        """Watch these instead, and forget the changes so far."""
        for subject, tag in self._observed:
            subject.RemoveObserver(tag)
        self._observed = [(each, each.AddObserver(vtk.vtkCommand.AnyEvent, self.postpone)) for each in subjects]
        self._timer.stop()

    def postpone(self, *_: object) -> None:
        if not self._closed:
            self._timer.start()

    def close(self) -> None:
        self.observe([])
        self._closed = True

    def _call_back(self) -> None:
        if qt.QApplication.mouseButtons() == qt.Qt.NoButton:
            self._on_change()
        else:
            self.postpone()
