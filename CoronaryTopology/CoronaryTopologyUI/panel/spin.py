"""The slider that spins the straightened vessel. In that view's own bar, it stays at hand in any module."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from ..overlays import straightened
from ..scene import straight_views
from ..scene.case import SceneCase
from . import controls


class SpinSlider:
    def __init__(self, spin: Callable[[float], None]) -> None:
        self.slider = qt.QSlider(qt.Qt.Horizontal)
        self.slider.minimum, self.slider.maximum, self.slider.singleStep, self.slider.pageStep = -180, 180, 5, 15
        self.slider.toolTip = "Spin the vessel about its own axis."
        self.slider.connect("valueChanged(int)", spin)
        self.legend = qt.QLabel()
        self.legend.styleSheet = "background: black;"
        self.widget = controls.row(self.legend, qt.QLabel("Spin"), self.slider, stretch=(0, 0, 1))
        self._view: Any = None

    def refresh(self, degrees: int) -> None:
        result = SceneCase.now().result
        self.legend.text = straightened.legend(result.flow.model) if result else ""
        self.slider.blockSignals(True)
        self.slider.value = degrees
        self.slider.blockSignals(False)
        if self._view is None and self.legend.text and slicer.util.mainWindow():
            self._view = slicer.app.layoutManager().sliceWidget(straight_views.LENGTHWISE)
            if self._view is not None:
                self._view.sliceController().showSliceOffsetSlider = False
                self._view.sliceController().barLayout().addWidget(self.widget, 1)
