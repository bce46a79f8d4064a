"""The findings, worst first, and what is said of the chosen one."""

import math
from collections import Counter
from collections.abc import Callable

import qt

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report import kinds
from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.settings import Position

from ..overlays import markers
from . import controls, words
from .controls import Act, Choice, Paragraph

DETAIL_LINES, LEAST_ROWS = 5, 3
FILTER_FROM = 12
SAME_FINDING_MM = 6.0
HOW = (
    "Click a finding, an artery above, or the tree in 3D. J and K go from finding to finding, A and D along the vessel."
)


class FindingsList:
    def __init__(self, act: Act, on_chosen: Callable[[Finding], None]) -> None:
        self._on_chosen = on_chosen
        self._result: Result | None = None
        self._all: list[Finding] = []
        self._findings: list[Finding] = []
        self._wanted: tuple[tuple[str, ...], Position, float] | None = None
        self._kind = ""
        self.list = qt.QListWidget()
        self.list.alternatingRowColors = self.list.uniformItemSizes = True
        self.list.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
        self.list.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
        self.list.minimumHeight = LEAST_ROWS * qt.QFontMetrics(self.list.font).lineSpacing() + 8
        # A second click on a row changes no selection. The current row is no guide, as Qt sets one on any focus.
        for signal in ("itemSelectionChanged()", "itemClicked(QListWidgetItem*)"):
            self.list.connect(signal, act(lambda *_: self._open()))
        self.filter = Choice(act(self._keep_only), "The kind of finding to list.")
        self.detail = Paragraph(DETAIL_LINES)
        self.widget = controls.stack(self.filter.box, self.list, self.detail.widget, stretching=self.list)

    @property
    def chosen(self) -> Finding | None:
        return next((self._findings[self.list.row(item)] for item in self.list.selectedItems()), None)

    def refresh(self, result: Result | None, instead: str = "") -> None:
        """Something may be said `instead` of the chosen finding's sentences."""
        if result is not self._result:
            self._result, self._all = result, kinds.listed(result) if result else []
            self._list()
        if instead:
            self.detail.say(words.plain(instead, result), controls.CAUTION + controls.INSET)
        elif self.chosen:
            self.detail.say(words.plain(self.chosen.text, result))
        elif result:
            self.detail.say(HOW if self._all else f"{kinds.nothing_listed(result)} {HOW}", controls.QUIET)

    def step(self, by: int) -> None:
        if self._findings:
            self.list.currentRow = (self.list.currentRow + by) % len(self._findings) if self.chosen else 0

    def choose_none(self) -> None:
        self._select(-1)

    def expect(self, of_kinds: tuple[str, ...], near_ras_mm: Position, within_mm: float = SAME_FINDING_MM) -> None:
        """In the next result, the nearest such finding is the chosen one."""
        self._wanted, self._kind = (of_kinds, near_ras_mm, within_mm), ""

    def _keep_only(self, kind: str) -> None:
        self._kind = kind
        self._list()

    def _list(self) -> None:
        counts, before = Counter(each.kind for each in self._all), self.chosen
        self.filter.box.visible = is_long = len(self._all) >= FILTER_FROM
        self._kind = self._kind if is_long and self._kind in counts else ""
        options = {kind: f"{kinds.KINDS[kind].title} ({count})" for kind, count in counts.items()}
        self.filter.show({"": f"All findings ({len(self._all)})", **options}, self._kind)
        self._findings = [each for each in self._all if self._kind in ("", each.kind)]
        swatches = {kind: controls.swatch(kinds.KINDS[kind].colour) for kind in counts}
        self.list.blockSignals(True)
        self.list.clear()
        for finding in self._findings:
            item = qt.QListWidgetItem(swatches[finding.kind], finding.heading)
            item.setToolTip(finding.heading)
            self.list.addItem(item)
        self.list.blockSignals(False)
        wanted = self._wanted or (before and ((before.kind,), before.position_ras_mm, SAME_FINDING_MM))
        self._wanted = None
        self._select(self._nearest(*wanted) if wanted else -1)

    def _nearest(self, of_kinds: tuple[str, ...], position: Position, within_mm: float) -> int:
        alike = (each for each in enumerate(self._findings) if each[1].kind in of_kinds)
        away_mm, row = min(((math.dist(each.position_ras_mm, position), row) for row, each in alike), default=(0, -1))
        return row if away_mm <= within_mm else -1

    def _select(self, row: int) -> None:
        """The views stay where they are."""
        self.list.blockSignals(True)
        self.list.currentRow = row
        self.list.blockSignals(False)
        markers.point_out(self.chosen)

    def _open(self) -> None:
        if self.chosen:
            markers.point_out(self.chosen)
            self._on_chosen(self.chosen)
