"""The leading sentence under the views, for while Segment Editor has the panel's place."""

import qt
import slicer

from CoronaryTopologyLib.report import wording

from ..live import Live
from ..scene import records
from ..scene.case import SceneCase
from ..work import Work
from . import controls, words
from .controls import Act, Action
from .evaluating import live_switch

LINES = 3  # fixed, or the views would change their size under the brush


class Banner:
    def __init__(self, work: Work, live: Live, act: Act) -> None:
        self._work, self._live = work, live
        self.headline = controls.label()
        self.headline.setFixedHeight(LINES * qt.QFontMetrics(self.headline.font).lineSpacing())
        self.live = live_switch(live, act)
        self.back = Action("Back to the results", lambda: slicer.util.selectModule(records.MODULE))
        self.widget = qt.QToolBar("Coronary Topology")
        self.widget.objectName, self.widget.movable = "CoronaryTopologyBanner", False
        row = controls.row(self.headline, self.live, self.back.button, stretch=(1, 0, 0))
        row.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Fixed)
        self.widget.addWidget(row)
        if window := slicer.util.mainWindow():
            window.addToolBar(qt.Qt.BottomToolBarArea, self.widget)
        self.hide()

    def refresh(self, case: SceneCase) -> None:
        self.widget.visible = case.result is not None and slicer.util.mainWindow() is not None
        if case.result is None:
            return
        state = "Updating… " if self._live.renewing else "Out of date: " if case.changes else ""
        failure = f"Out of date. {self._work.status}" if self._work.failed and case.changes else ""
        self.headline.text = self.headline.toolTip = failure or state + words.plain(
            wording.headline(case.result), case.result
        )
        self.headline.styleSheet = f"font-weight: bold; padding: 0 6px; {controls.QUIET if state else ''}"
        self.live.checked = self._live.on

    def hide(self) -> None:
        self.widget.visible = False
