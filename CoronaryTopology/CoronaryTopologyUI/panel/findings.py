"""The findings, worst first, and FFR by territory."""

from typing import Any

import qt

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report import palette, wording
from CoronaryTopologyLib.settings import ARTERIES, GREY_ZONE_FFR, POSITIVE_FFR

from ..case import Case
from ..logic import Logic
from ..overlays import display, pullback
from ..scene import views
from . import controls
from .controls import Act, Action, Choice, Table

MARKER_OF_FINDING = {"broken junction": "broken", "lesion": "lesion", "false join": "false join"}
ROWS_IN_VIEW = 4
LINES_IN_A_ROW = 3
THRESHOLDS = f"Positive at {POSITIVE_FFR:.2f} or less; the grey zone is {GREY_ZONE_FFR:.2f} to {POSITIVE_FFR:.2f}."


class FindingsTab:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self._findings: list[wording.Finding] = []
        self.list = qt.QListWidget()
        self.list.toolTip = "Click a finding to centre the views on it."
        self.list.wordWrap = self.list.alternatingRowColors = True
        self.list.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
        # The arrow keys move the current row; a second click on that row does not.
        for signal in ("currentRowChanged(int)", "itemClicked(QListWidgetItem*)"):
            self.list.connect(signal, self._centre)
        self.none = controls.label("No break, broken junction or lesion was found.")
        self.flow_title = controls.label(style="font-weight: bold; padding-top: 4px;")
        self.flow, self.regions = Table(), Table()
        self.flow_note = controls.label(style=controls.QUIET)
        self.artery = Choice(act(self._plot), "The artery to plot.")
        self.quantity = Choice(act(self._plot), "What to plot.")
        self.plot = Action("Plot the pullback", act(self._plot), "Predicted beside reference, in a plot view.")
        self.widget = controls.column(
            self.list,
            self.none,
            self.flow_title,
            self.flow.widget,
            self.flow_note,
            self.regions.widget,
            controls.row(self.artery.box, self.quantity.box, self.plot.button, stretch=(2, 3, 4)),
        )

    def refresh(self, case: Case, result: Result) -> None:
        if (findings := wording.findings(result)) != self._findings:
            self._list(findings)
        self.list.visible, self.none.visible = bool(findings), not findings
        (self.flow_title.text, *columns), *rows = wording.ffr_table(result)
        self.flow.show(columns, {title: cells for title, *cells in rows})
        self.flow_note.text = f"{THRESHOLDS} {wording.flow_note(result)}"
        self._show_regions(result)
        artery, quantity = case.choices.value("pullback", display.DEFAULT_PULLBACK)
        self.artery.show({each: each for each in ARTERIES[1:]}, artery)
        self.quantity.show(pullback.QUANTITIES, quantity)

    def _list(self, findings: list[wording.Finding]) -> None:
        self._findings = []  # so that clearing the list centres nothing
        self.list.clear()
        for finding in findings:
            colour = palette.MARKER_COLOURS[MARKER_OF_FINDING.get(finding.kind, "break")]
            kind = "suspected gap" if finding.kind == "suspected" else finding.kind
            title = f"{finding.territory} {kind}" if finding.territory else kind.capitalize()
            self.list.addItem(qt.QListWidgetItem(controls.swatch(colour), f"{title}\n{finding.text}"))
        self._findings = findings
        lines = LINES_IN_A_ROW * min(len(findings), ROWS_IN_VIEW)
        self.list.setFixedHeight(lines * (self.list.fontMetrics().lineSpacing() + 2) + 2 * self.list.frameWidth)

    def _show_regions(self, result: Result) -> None:
        columns = [
            "Myocardium",
            "Cut off",
            "Mean FFR,\nperfused part",
            *["Mean FFR,\nreference"] * bool(result.flow.reference),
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
        run = Case.now().run
        if run and run.frame and self.list.currentRow in range(len(self._findings)):
            views.centre_on(self._findings[self.list.currentRow].position_ras_mm, run.frame)

    def _plot(self, *_: Any) -> None:
        self._logic.display.show_pullback(self.artery.value, self.quantity.value)
