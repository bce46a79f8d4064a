"""Noticing changes in the scene."""

from collections.abc import Callable, Iterable
from typing import Any

import qt
import vtk

QUIET_MS = 150


class Watch:
    """Calls back once the watched objects have been quiet for a moment: a brush stroke is hundreds of events."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._observed: list[tuple[Any, int]] = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)  # Slicer hides this property behind the static method
        self._timer.interval = QUIET_MS
        self._timer.connect("timeout()", on_change)

    def observe(self, subjects: Iterable[Any]) -> None:
        """Watch these instead, and forget the changes so far."""
        for subject, tag in self._observed:
            subject.RemoveObserver(tag)
        self._observed = [(each, each.AddObserver(vtk.vtkCommand.AnyEvent, self._postpone)) for each in subjects]
        self._timer.stop()

    def _postpone(self, *_: object) -> None:
        self._timer.start()
