"""The findings, worst first, and FFR by territory."""

from collections.abc import Callable
from typing import Any

import qt

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report import kinds, wording
from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.settings import ARTERIES

from ..logic import Logic
from ..overlays import display, pullback
from ..scene import views
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action, Choice, Table
from .treating import TreatingRow

ROWS_IN_VIEW = 4


class FindingsTab:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self._findings: list[Finding] = []
        self.on_chosen: Callable[[Finding], None] = lambda finding: None
        self.list = qt.QListWidget()
        self.list.toolTip = "Click a finding to centre the views on it."
        self.list.alternatingRowColors = True
        self.list.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
        # The arrow keys move the current row; a second click on that row does not.
        for signal in ("currentRowChanged(int)", "itemClicked(QListWidgetItem*)"):
            self.list.connect(signal, act(lambda _: self._centre()))
        self.none = controls.label()
        self.detail = controls.label()
        self.treating = TreatingRow(logic, act, lambda: self.chosen)
        self.flow_title = controls.label(style="font-weight: bold;")
        self.flow, self.regions = Table(), Table()
        self.flow_note = controls.label(style=controls.QUIET)
        self.artery = Choice(act(self._plot), "The artery to plot.")
        self.quantity = Choice(act(self._plot), "What to plot.")
        self.plot = Action("Plot the pullback", act(self._plot), "Predicted beside reference, in a plot view.")
        self.widget = controls.column(
            self.list,
            self.none,
            self.detail,
            self.treating.widget,
            self.flow_title,
            self.flow.widget,
            self.flow_note,
            self.regions.widget,
            controls.row(self.artery.box, self.quantity.box, self.plot.button, stretch=(2, 3, 4)),
        )

    def refresh(self, case: SceneCase, result: Result) -> None:
        if (findings := kinds.listed(result)) != self._findings:
            self._list(findings)
        self.treating.refresh(case)
        self._describe()
        self.none.text = kinds.nothing_listed(result)
        self.list.visible, self.none.visible = bool(findings), not findings
        (self.flow_title.text, *columns), *rows = wording.ffr_table(result)
        self.flow.show(columns, {title: cells for title, *cells in rows})
        self.flow_note.text = wording.flow_note(result)
        self._show_regions(result)
        artery, quantity = display.plotted(case)
        self.artery.show({each: each for each in ARTERIES[1:]}, artery)
        self.quantity.show(pullback.quantities(result.flow.model), quantity)

    def forget(self) -> None:
        """Or the next case would open with this one's choice."""
        self._list([])

    @property
    def chosen(self) -> Finding | None:
        return self._findings[self.list.currentRow] if self.list.currentRow in range(len(self._findings)) else None

    def _list(self, findings: list[Finding]) -> None:
        before = self.chosen
        self._findings = []  # so that clearing the list centres nothing
        self.list.clear()
        for finding in findings:
            item = qt.QListWidgetItem(controls.swatch(kinds.KINDS[finding.kind].colour), finding.heading)
            item.setToolTip(f"{finding.heading}\n{finding.text}")
            self.list.addItem(item)
            if before and (before.kind, before.position_ras_mm) == (finding.kind, finding.position_ras_mm):
                self.list.currentRow = self.list.count - 1  # its new sentence says what a stent did
        self._findings = findings
        rows = min(len(findings), ROWS_IN_VIEW + 0.5)  # half a row shows that there are more
        self.list.setFixedHeight(int(rows * max(self.list.sizeHintForRow(0), 0)) + 2 * self.list.frameWidth + 2)

    def _describe(self) -> None:
        controls.say(self.detail, self.chosen.text if self.chosen and not self.treating.proposal.text else "")

    def _show_regions(self, result: Result) -> None:
        mean = "Calibrated\nmean FFR" if result.flow.model == "calibrated" else "Mean FFR"
        columns = [
            "Myocardium",
            "Cut off",
            f"{mean},\nperfused",
            *[f"{mean},\nreference"] * bool(result.flow.reference),
        ]
        rows = {
            str(artery): [
                f"{region.mass_g:.0f} g ({region.share:.0%})",
                f"{region.unperfused_share:.0%}",
                *map(wording.format_ffr, (region.ffr_prediction, region.ffr_reference)),
            ][: len(columns)]
            for artery, region in result.flow.regions.items()
        }
        self.regions.show(columns, rows)
        self.regions.widget.visible = bool(rows)

    def _centre(self) -> None:
        stored = SceneCase.now().stored
        if stored and stored.frame and self.chosen:
            self.on_chosen(self.chosen)
            views.centre_on(self.chosen.position_ras_mm, stored.frame)

    def _plot(self, *_: Any) -> None:
        self._logic.display.show_pullback(self.artery.value, self.quantity.value)
