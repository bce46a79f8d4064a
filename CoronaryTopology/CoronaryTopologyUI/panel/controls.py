"""The small controls that the sections are built from."""

from collections.abc import Callable, Sequence
from typing import Any

import ctk
import qt
import slicer

from . import words

Act = Callable[[Callable[..., object]], Callable[..., None]]
"""Makes a slot of a user's action: it shows any error in the panel, and refreshes the panel afterwards."""

# Translucent, so that they suit Slicer's light and dark themes.
CAUTION = "background: rgba(230, 159, 0, 60); border-left: 4px solid rgb(230, 159, 0); padding: 6px;"
FAILURE = "background: rgba(213, 94, 0, 50); border-left: 4px solid rgb(213, 94, 0); padding: 6px;"
QUIET = "color: rgb(125, 125, 125);"
INSET = "padding: 0 4px;"
COLUMNS_IN_VIEW = 4
SPACING = 4


class Action:
    """A button that says what it is waiting for while it is disabled."""

    def __init__(self, text: str, slot: Callable[[], None], tip: str = "") -> None:
        self.text, self._tip = text, tip
        self.button = qt.QPushButton(text)
        self.button.toolTip = tip
        self.button.minimumWidth = 60  # so that a long reason does not widen the whole panel
        self.button.connect("clicked()", slot)

    def wait_for(self, missing: str | None, text: str | None = None) -> None:
        self.button.enabled = not missing
        self.button.text = f"{self.text} (waiting for {missing})" if missing else text or self.text

    def needs(self, missing: str | None, text: str | None = None) -> None:
        """For a narrow one, whose tooltip says it."""
        self.button.enabled, self.button.text = not missing, text or self.text
        self.button.toolTip = f"Waiting for {missing}." if missing else self._tip


class Paragraph:
    """Text in a box of one height, which scrolls if it must."""

    def __init__(self, lines: int) -> None:
        self.label = label()
        self.label.alignment = qt.Qt.AlignTop
        self.label.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self.widget = scrolling(stack(self.label))
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self.widget.widget().setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
        self.widget.setFixedHeight(lines * qt.QFontMetrics(self.label.font).lineSpacing() + 3)

    def say(self, text: str, style: str = "") -> None:
        self.label.text = text
        if self.label.styleSheet != style:
            self.label.styleSheet = style


class Choice:
    """A combo box over Python values. Only the user's own choices reach the slot."""

    def __init__(self, slot: Callable[[Any], None], tip: str = "") -> None:
        self._options: dict[Any, str] = {}
        self.box = qt.QComboBox()
        self.box.toolTip = tip
        self.box.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
        self.box.minimumContentsLength = 5
        self.box.connect("activated(int)", lambda index: slot(list(self._options)[index]))

    @property
    def value(self) -> Any:
        return list(self._options)[self.box.currentIndex]

    def show(self, options: dict[Any, str], current: Any) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.box.clear()
            self.box.addItems(list(options.values()))
        self.box.currentIndex = list(options).index(current) if current in options else -1


class Table:
    """Read-only, and as tall as its rows: the panel scrolls already."""

    def __init__(self, *, wraps: bool = True) -> None:
        self._shown: object = None
        self._wraps = wraps
        self.widget = qt.QTableWidget()
        self.widget.editTriggers = qt.QAbstractItemView.NoEditTriggers
        self.widget.selectionMode = qt.QAbstractItemView.NoSelection
        self.widget.alternatingRowColors = True
        self.widget.verticalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
        self.widget.wordWrap, self.widget.focusPolicy = wraps, qt.Qt.NoFocus
        self.widget.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Stretch if wraps else qt.QHeaderView.Fixed)
        self.widget.verticalHeader().minimumSectionSize = 0
        # Cells wrap, so the rows' heights follow the columns' widths, which are not all new until the signals end.
        self._resized = qt.QTimer(self.widget)
        self._resized.setSingleShot(True)
        self._resized.connect("timeout()", self._fit)
        self.widget.horizontalHeader().connect("sectionResized(int,int,int)", lambda: self._resized.start(0))
        self.widget.horizontalHeader().stretchLastSection = not wraps

    def show(
        self,
        columns: Sequence[str],
        rows: dict[str, list[str]],
        tips: dict[str, str] | None = None,
        tints: dict[tuple[int, int], tuple[int, int, int, int]] | None = None,
    ) -> None:
        """`tints` are RGBA, by row and column."""
        if (columns, rows, tips) == self._shown:
            return
        self._shown, table = (columns, rows, tips), self.widget
        table.columnCount, table.rowCount = len(columns), len(rows)
        table.horizontalHeader().minimumSectionSize = 90 if self._scrolls else 40
        table.setHorizontalHeaderLabels(list(columns))
        for row, (title, cells) in enumerate(rows.items()):
            tip = (tips or {}).get(title, "")
            table.setVerticalHeaderItem(row, _cell(title, tip))
            for column, text in enumerate(cells):
                item = _cell(text, tip)
                item.setTextAlignment(qt.Qt.AlignCenter)
                if tint := (tints or {}).get((row, column)):
                    item.setBackground(qt.QBrush(qt.QColor(*tint)))
                table.setItem(row, column, item)
        self._fit()

    @property
    def _scrolls(self) -> bool:
        return self._wraps and self.widget.columnCount > COLUMNS_IN_VIEW

    def _fit(self) -> None:
        table, scrolls = self.widget, self._scrolls
        if self._wraps:
            table.resizeRowsToContents()
        else:
            self._share_the_width()
        height = table.horizontalHeader().sizeHint.height() + table.verticalHeader().length() + 2 * table.frameWidth
        table.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOn if scrolls else qt.Qt.ScrollBarAlwaysOff
        table.setFixedHeight(height + scrolls * table.horizontalScrollBar().sizeHint.height())

    def _share_the_width(self) -> None:
        """Each column gets what its text needs, and an equal part of the rest."""
        table, font = self.widget, qt.QFontMetrics(self.widget.font)
        table.verticalHeader().defaultSectionSize = font.lineSpacing() + 3
        texts = (
            [table.horizontalHeaderItem(column), *(table.item(row, column) for row in range(table.rowCount))]
            for column in range(table.columnCount)
        )
        needed = [max(font.horizontalAdvance(item.text()) for item in items) for items in texts]
        for column, width in enumerate(needed):
            table.setColumnWidth(column, width + (table.viewport().width - sum(needed)) // len(needed))


def _cell(text: str, tip: str) -> Any:
    item = qt.QTableWidgetItem(text)
    item.setToolTip(tip)
    return item


def section(title: str, *, collapsed: bool = False) -> tuple[Any, Any]:
    """A collapsible box and its form."""
    box = ctk.ctkCollapsibleButton()
    box.text, box.collapsedHeight = title, 0
    form = qt.QFormLayout(box)
    form.fieldGrowthPolicy = qt.QFormLayout.AllNonFixedFieldsGrow  # not the default on macOS
    box.collapsed = collapsed
    return box, form


def label(text: str = "", style: str = "") -> Any:
    """Plain text, as it may hold the user's own names."""
    widget = qt.QLabel(text)
    widget.textFormat = qt.Qt.PlainText
    widget.wordWrap = True
    widget.styleSheet = style
    return widget


def heading(text: str) -> Any:
    return label(text, "font-weight: bold; padding-top: 4px;")


def say(widget: Any, text: str) -> None:
    """A label with nothing to say takes no room."""
    widget.text = words.plain(text)
    widget.visible = bool(text)


def row(*widgets: Any, stretch: Sequence[int] = (), shares: Sequence[int] = ()) -> Any:
    """With `shares` of the width, each keeps its place whatever its text."""
    stretch = stretch or shares
    for widget in widgets if shares else ():
        widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
    holder = qt.QWidget()
    layout = qt.QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for number, widget in enumerate(widgets):
        layout.addWidget(widget, stretch[number] if stretch else 0)
    return holder


def stack(*widgets: Any, stretching: Any = None, margin: int = 0) -> Any:
    """A column that is filled."""
    holder = qt.QWidget()
    layout = qt.QVBoxLayout(holder)
    layout.setContentsMargins(margin, margin, margin, 0)
    layout.setSpacing(SPACING)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretching))
    return holder


def column(*widgets: Any, margin: int = 6) -> Any:
    holder = qt.QWidget()
    layout = qt.QVBoxLayout(holder)
    layout.setContentsMargins(margin, margin, margin, margin)
    for widget in widgets:
        layout.addWidget(widget)
    layout.addStretch(1)
    return holder


def scrolling(content: Any) -> Any:
    """Slicer's own scroll area keeps a stale height for wrapped text once a module was left, and rows then overlap."""
    area = qt.QScrollArea()
    area.widgetResizable, area.frameShape = True, qt.QFrame.NoFrame
    area.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
    content.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Minimum)  # a long name must not widen it
    area.setWidget(content)
    return area


def node_selector(node_types: list[str], nothing: str, tip: str, slot: Callable[[Any], None]) -> Any:
    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = node_types
    selector.showChildNodeTypes = False
    selector.addEnabled = selector.removeEnabled = False
    selector.noneEnabled = True
    selector.noneDisplay = nothing
    selector.toolTip = tip
    selector.setMRMLScene(slicer.mrmlScene)
    # Not currentNodeChanged: that also fires when the selector moves on from a deleted node to its neighbour.
    selector.connect("nodeActivated(vtkMRMLNode*)", slot)
    return selector


def select(selector: Any, node: Any) -> None:
    """A node selector takes this for the user's own choice, and closes its list if that is open."""
    if selector.currentNode() is not node:
        selector.blockSignals(True)
        selector.setCurrentNode(node)
        selector.blockSignals(False)


def swatch(colour: str) -> Any:
    pixmap = qt.QPixmap(12, 12)
    pixmap.fill(qt.QColor(colour))
    return qt.QIcon(pixmap)
