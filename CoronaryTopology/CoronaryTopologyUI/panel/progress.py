"""The strip at the panel's foot: progress with Cancel, the last message, or what to do next. And the log."""

from collections.abc import Callable

import qt

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report.wording import DISCLAIMER

from ..scene.case import SceneCase
from ..work import Work
from . import controls, words
from .controls import Action

LOG_LINES = 2000
STRIP_LINES = 2


class ProgressSection:
    """It shows one thing at a time, and grows only for a long message."""

    def __init__(self, on_change: Callable[[], None], on_done: Callable[[], None]) -> None:
        self.work = Work(on_change, self._append)
        self.bar = qt.QProgressBar()
        self.bar.maximumWidth = 110
        self.cancel, self.done = Action("Cancel", self.work.cancel), Action("Done", on_done, "Ends tracing.")
        self.status, self.notice = controls.label(), controls.label(style=controls.CAUTION + controls.INSET)
        self.status.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self._disclaimer = controls.label(DISCLAIMER, controls.QUIET + controls.INSET)
        texts = controls.stack(self.status, self.notice, self._disclaimer)
        self.widget = controls.row(texts, self.bar, self.cancel.button, self.done.button, stretch=(1, 0, 0, 0))
        self.widget.minimumHeight = STRIP_LINES * qt.QFontMetrics(self.status.font).lineSpacing() + 4
        self._stale = self._prompt = ""
        self._result: Result | None = None
        self.log = qt.QPlainTextEdit()
        self.log.readOnly = True
        self.log.maximumBlockCount = LOG_LINES
        self.log_box, form = controls.section("Log", collapsed=True)
        form.addRow(self.log)

    def follow(self, case: SceneCase, prompt: str) -> None:
        """`prompt` says what the next click in a view does."""
        changes = " and the ".join(case.changes)
        self._stale = f"Out of date: the {changes} changed. Press Update the results." if changes else ""
        self._prompt, self._result = prompt, case.result

    def refresh(self) -> None:
        work = self.work
        stale = "" if work.busy or work.renewing or self._prompt else self._stale
        self.bar.visible = self.cancel.button.visible = work.busy
        self.bar.value = round(100 * work.fraction)
        self.done.button.visible = bool(self._prompt) and not work.busy
        self.status.text = words.plain(f"{work.status} {self._prompt * (not work.busy)}".strip(), self._result)
        self.status.visible = bool(self.status.text) and (work.failed or not stale)
        self.status.styleSheet = controls.FAILURE if work.failed else controls.INSET
        controls.say(self.notice, stale)
        self._disclaimer.visible = not (self.status.text or stale)

    def _append(self, line: str) -> None:
        self.log.appendPlainText(line)
