"""The result: its sentence, whether it still holds, its tabs, and Export."""

import qt

from CoronaryTopologyLib.report import wording

from ..logic import Logic
from ..overlays import handles
from ..scene.case import SceneCase
from . import comparison, controls
from .controls import Act, Table
from .correcting import CorrectingTab
from .exporting import ExportRow
from .findings import FindingsTab
from .switches import SwitchesTab


class ResultSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.notice = controls.label(style=controls.CAUTION)
        self.headline = controls.label()
        self.headline.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self.warnings = controls.label(style=controls.CAUTION)
        self.see_warnings = controls.label(style=controls.CAUTION + controls.INSET)
        self.findings = FindingsTab(logic, act)
        self.metrics = Table()
        self.correcting = CorrectingTab(logic, act)
        self.switches = SwitchesTab(logic, act)
        self.exports = ExportRow(logic, act)
        self.export = self.exports.report

        self._pages = {
            "Findings": self.findings.widget,
            "Metrics": controls.column(self.metrics.widget),
            "Correct": self.correcting.widget,
            "Display": self.switches.widget,
        }
        self.tabs = qt.QTabWidget()
        for title, page in self._pages.items():
            self.tabs.addTab(controls.column(page, margin=0), title)
        self.tabs.connect("currentChanged(int)", self._fit_tabs)
        self._fit_tabs(0)
        self.widget = controls.column(
            self.notice, self.headline, self.see_warnings, self.tabs, self.warnings, self.exports.widget, margin=0
        )

    def refresh(self, case: SceneCase, running: str | None) -> None:
        result = case.result
        self.widget.visible = result is not None
        if result is None:
            self.findings.forget()
            return
        changes = " and the ".join(case.changes)
        stale = f"Out of date: the {changes} changed. Press Update the results."
        controls.say(self.notice, stale if changes and not self._logic.work.renewing else "")
        self.headline.text = wording.headline(result)
        self.headline.styleSheet = f"font-weight: bold; {controls.INSET} {controls.QUIET if changes else ''}"
        cautions = wording.cautions(result)
        controls.say(self.warnings, "\n\n".join(cautions))
        count = "the warning" if len(cautions) == 1 else f"the {len(cautions)} warnings"
        controls.say(self.see_warnings, f"Read {count} below the tables." if cautions else "")
        self.findings.refresh(case, result)
        comparison.show(self.metrics, case)
        self.correcting.refresh(case, running)
        self.switches.refresh(case)
        self.exports.refresh(running or ("up-to-date results" if changes else None))

    def _fit_tabs(self, current: int) -> None:
        """Qt makes every tab as tall as the tallest, which is the long table of metrics."""
        for number, page in enumerate(self._pages.values()):
            page.visible = number == current
        handles.show_labels(self.tabs.tabText(current) == "Correct")
