"""The settings. Their defaults and ranges are the library's."""

from functools import partial
from typing import get_args

import qt

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.settings import RANGES, Alignment, FlowModel, Solver

from ..case import Case
from . import controls
from .controls import Act, Action, Choice

CHOICES = {
    "flow_model": (
        "Flow model",
        {None: "automatic", **{name: name for name in get_args(FlowModel)}},
        "calibrated compares the prediction with the reference, as the paper does. physiological needs no reference. "
        "automatic takes the first if there is a reference.",
    ),
    "solver": (
        "Solver",
        {name: name for name in get_args(Solver)},
        "kirchhoff is built in. svzerod is SimVascular's svZeroDSolver, and is installed when it is first used.",
    ),
    "align": (
        "Alignment",
        {name: name for name in get_args(Alignment)},
        "index lays the two arrays over each other, for a prediction whose origin was reset.",
    ),
}
NUMBERS = {
    "delta": ("BCS tolerance δ", "How many times the predicted skeleton is dilated."),
    "stub_length": ("BCS stub length l", "How far a stub reaches from its junction."),
}


class AdvancedSection:
    def __init__(self, act: Act) -> None:
        self.widget, form = controls.section("Advanced", collapsed=True)
        self.choices, self.numbers = {}, {}
        for name, (title, _, tip) in CHOICES.items():
            self.choices[name] = Choice(act(partial(_set, name)), tip)
            form.addRow(f"{title}:", self.choices[name].box)
        for name, (title, tip) in NUMBERS.items():
            box = self.numbers[name] = qt.QSpinBox()
            box.setRange(*RANGES[name])
            box.suffix, box.toolTip, box.keyboardTracking = " voxels", tip, False
            box.connect("valueChanged(int)", act(partial(_set, name)))
            form.addRow(f"{title}:", box)
        self.defaults = Action("Restore the defaults", act(lambda: Case.now().choices.set_value("settings", {})))
        form.addRow(self.defaults.button)

    def refresh(self, case: Case, running: str | None) -> None:
        values = {name: case.changed_settings.get(name, getattr(Settings, name)) for name in (*CHOICES, *NUMBERS)}
        for name, choice in self.choices.items():
            choice.show(CHOICES[name][1], values[name])
        for name, box in self.numbers.items():
            box.blockSignals(True)
            box.value = values[name]
            box.blockSignals(False)


def _set(name: str, value: object) -> None:
    Case.now().set_setting(name, value)
