"""The steps of a reading, as tabs: choose, read, correct, export, and the details."""

from typing import Any

import qt

from CoronaryTopologyLib.report.findings import Finding

from ..logic import Logic
from ..overlays import handles
from ..scene import views
from ..scene.case import SceneCase
from ..straightening import Straightening
from . import controls
from .controls import Act
from .correcting import CorrectingPage
from .details import DetailsPage
from .exporting import ExportPage
from .findings import FindingsList
from .summary import Summary
from .treating import TreatingRows

CHOOSE, READ, CORRECT, EXPORT, DETAILS = range(5)
TITLES = ("Choose", "Read", "Correct", "Export", "Details")


class ResultPages:
    def __init__(self, logic: Logic, act: Act, straightening: Straightening, choosing: Any) -> None:
        self._straightening = straightening
        self._had_result = False
        self.summary = Summary(act(self._open_artery), lambda: self.show(DETAILS))
        self.headline = self.summary.headline.label
        self.findings = FindingsList(act, self._open_finding)
        self.treating = TreatingRows(logic, act, self.findings, straightening)
        self.correcting = CorrectingPage(logic, act, self.treating.mending, self.findings, straightening)
        self.correcting.show_findings = lambda: self.show(READ)
        self.exports = ExportPage(logic, act, straightening)
        self.export = self.exports.report
        self.details = DetailsPage(logic, act)
        self.warnings, self.metrics, self.switches = self.details.warnings, self.details.metrics, self.details.switches

        self.widget = controls.stack(self.findings.widget, self.treating.widget, stretching=self.findings.widget)
        self.tabs = qt.QTabWidget()
        self.tabs.documentMode = True
        self._pages = []
        contents = choosing, self.widget, self.correcting.widget, self.exports.widget, self.details.widget
        for title, content in zip(TITLES, contents, strict=True):
            self._pages.append(controls.stack(content, stretching=content, margin=4))
            self.tabs.addTab(controls.scrolling(self._pages[-1]), title)
        self.tabs.connect("currentChanged(int)", self._on_page)
        self._on_page(READ)

    def show(self, page: int) -> None:
        self.tabs.currentIndex = page

    def refresh(self, case: SceneCase, running: str | None) -> None:
        result = case.result
        if (result is not None) != self._had_result:  # otherwise the tab is the user's to choose
            self._had_result = result is not None
            self.tabs.setTabEnabled(READ, True)
            self.show(READ if result else CHOOSE)
        for page in (DETAILS, EXPORT, CORRECT, READ):
            self.tabs.setTabEnabled(page, result is not None)
        self.findings.refresh(result, self.treating.proposal)
        self.treating.refresh(case)
        if result:
            self.summary.refresh(case, result)
            self.correcting.refresh(case, running)
            self.exports.refresh(case, running)
            self.details.refresh(case, result)

    def _on_page(self, page: int) -> None:
        if page in (READ, CORRECT, EXPORT):
            self._pages[page].layout().insertWidget(0, self.summary.widget)
        handles.show_labels(page == CORRECT)

    @views.drawing_once()
    def _open_finding(self, finding: Finding) -> None:
        if frame := SceneCase.now().frame:
            self._straightening.open_finding(finding)
            views.centre_on(finding.position_ras_mm, frame)

    @views.drawing_once()
    def _open_artery(self, artery: Any) -> None:
        self.findings.choose_none()
        self._straightening.open_artery(artery)
