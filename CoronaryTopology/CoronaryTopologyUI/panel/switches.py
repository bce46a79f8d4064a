"""One switch for each overlay, which doubles as the key to the colours."""

from functools import partial

import qt

from ..logic import Logic
from ..overlays import display, pins
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action


class Switches:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.boxes = {key: qt.QCheckBox(title) for key, title in display.SWITCHES.items()}
        for key, box in self.boxes.items():
            box.connect("clicked(bool)", act(partial(logic.display.switch, key)))
            if colour := display.COLOURS.get(key):
                box.icon = controls.swatch(colour)
        self.whole_tree = Action("Show the whole tree", act(self._show_whole_tree))
        self.unpin = Action("Remove every pin", act(_unpin))
        buttons = controls.row(self.whole_tree.button, self.unpin.button, shares=(1, 1))
        self.widget = controls.column(*self.boxes.values(), buttons, margin=0)

    def refresh(self, case: SceneCase) -> None:
        for key, box in self.boxes.items():
            box.visible = bool(display.overlay(key, case))
            box.checked = key not in display.hidden(case)
        self.unpin.needs(None if display.overlay(pins.KEY, case) else "a pin")

    def _show_whole_tree(self) -> None:
        if stored := SceneCase.now().stored:
            self._logic.display.show_whole_tree(stored)


def _unpin() -> None:
    if stored := SceneCase.now().stored:
        pins.clear(stored)
