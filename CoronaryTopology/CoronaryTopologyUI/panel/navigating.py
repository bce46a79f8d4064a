"""Going about the tree: clicks in the views, keys, and the bar of the straightened view."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer

from CoronaryTopologyLib.settings import ARTERIES, Position

from ..overlays import pins, straightened
from ..pointing import Pointing
from ..scene import straight_views, views
from ..scene.case import SceneCase
from ..straightening import SPIN, Straightening
from . import controls
from .controls import Act
from .findings import FindingsList

STEP_MM, STRIDE_MM = 0.5, 5.0


class Navigating:
    def __init__(self, act: Act, straightening: Straightening, findings: FindingsList) -> None:
        self._act, self._straightening, self._findings = act, straightening, findings
        self.pointing = Pointing()
        self.pointing.on_tree, self.pointing.on_name = _later(act(self._open_and_pin)), _later(act(self._open_named))
        self.pointing.on_pin, self.pointing.on_along = _later(act(_pin)), straightening.move_to
        self.spin = qt.QSlider(qt.Qt.Horizontal)
        self.spin.minimum, self.spin.maximum, self.spin.singleStep, self.spin.pageStep = -180, 180, 5, 15
        self.spin.toolTip = "Spin the vessel about its own axis."
        self.spin.connect("valueChanged(int)", straightening.spin)
        self.legend = qt.QLabel()
        self.legend.styleSheet = "background: black;"
        self.bar = controls.row(self.legend, qt.QLabel("Spin"), self.spin, stretch=(0, 0, 1))
        self._view: Any = None
        self._shortcuts: list[Any] = []

    def bind_keys(self, panel: Any, undo: Callable[[], None]) -> None:
        """They work anywhere in the window while `panel` is shown, except where text is typed."""
        keys = {
            "A": partial(self._step, -STEP_MM),
            "D": partial(self._step, STEP_MM),
            "Shift+A": partial(self._step, -STRIDE_MM),
            "Shift+D": partial(self._step, STRIDE_MM),
            "K": partial(self._findings.step, -1),
            "J": partial(self._findings.step, 1),
            "P": self._act(self._pin_at_cursor),
            "Ctrl+Z": undo,
        }
        for key, slot in keys.items():
            self._shortcuts.append(qt.QShortcut(qt.QKeySequence(key), panel))
            self._shortcuts[-1].connect("activated()", slot)

    def refresh(self, case: SceneCase, *, entered: bool) -> None:
        """The bar stays at hand in any module, but there the clicks are that module's."""
        vessel = self._straightening.vessel
        (self.pointing.listen if entered and case.stored else self.pointing.close)()
        self.legend.text = straightened.legend(vessel) if vessel else ""
        self.spin.blockSignals(True)
        self.spin.value = case.choices.value(SPIN, 0)
        self.spin.blockSignals(False)
        if self._view is None and vessel and slicer.util.mainWindow():
            self._view = slicer.app.layoutManager().sliceWidget(straight_views.LENGTHWISE)
            if self._view is not None:
                self._view.sliceController().showSliceOffsetSlider = False
                self._view.sliceController().barLayout().addWidget(self.bar, 1)

    def close(self) -> None:
        self.pointing.close()
        self.bar.deleteLater()

    def _step(self, by_mm: float) -> None:
        self._straightening.move_to(self._straightening.cursor_mm + by_mm)

    def _pin_at_cursor(self) -> None:
        if vessel := self._straightening.vessel:
            _pin(vessel.position(self._straightening.cursor_mm))

    @views.drawing_once()
    def _open_and_pin(self, position: Position, name: str | None) -> None:
        self._findings.choose_none()
        self._straightening.open_at(position, name)
        _pin(position)

    @views.drawing_once()
    def _open_named(self, position: Position, name: Any) -> None:
        self._findings.choose_none()
        if name in ARTERIES:
            self._straightening.open_artery(name)
        else:
            self._straightening.open_at(position, name)


def _pin(position: Position) -> None:
    if stored := SceneCase.now().stored:
        pins.toggle(stored, position)


def _later(slot: Callable[..., None]) -> Callable[..., None]:
    """The layout must not change while a view handles a click."""
    return lambda *arguments: qt.QTimer.singleShot(0, lambda: slot(*arguments))
