"""How the work is going: a progress bar with Cancel, the last message, and the log."""

from collections.abc import Callable

import qt

from ..work import Work
from . import controls
from .controls import Action

LOG_LINES = 2000


class ProgressSection:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.work = Work(on_change, self._append)
        self.bar = qt.QProgressBar()
        self.cancel = Action("Cancel", self.work.cancel)
        self.running = controls.row(self.bar, self.cancel.button)
        self.status = controls.label()
        self.status.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self.log = qt.QPlainTextEdit()
        self.log.readOnly = True
        self.log.maximumBlockCount = LOG_LINES
        self.log_box, form = controls.section("Log", collapsed=True)
        form.addRow(self.log)

    def refresh(self) -> None:
        self.running.visible = self.work.busy
        self.bar.value = round(100 * self.work.fraction)
        controls.say(self.status, self.work.status)
        self.status.styleSheet = controls.FAILURE if self.work.failed else controls.INSET

    def _append(self, line: str) -> None:
        self.log.appendPlainText(line)
