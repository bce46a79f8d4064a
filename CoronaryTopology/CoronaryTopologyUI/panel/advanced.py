"""The settings, made from the library's table of them."""

from functools import partial
from typing import Any

import qt

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.settings import SETTINGS, Setting

from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action, Choice

AUTOMATIC = "automatic"
STEP = 0.1


class AdvancedSection:
    def __init__(self, act: Act) -> None:
        self.widget, form = controls.section("Advanced", collapsed=True)
        self.choices: dict[str, Choice] = {}
        self.numbers: dict[str, Any] = {}
        for name, setting in SETTINGS.items():
            if setting.form == "choice":
                self.choices[name] = Choice(act(partial(_set, name)), setting.help)
                form.addRow(f"{setting.label}:", self.choices[name].box)
            elif setting.form == "number":
                self.numbers[name] = _number_box(name, setting, act)
                form.addRow(f"{setting.label}:", self.numbers[name])
        self.defaults = Action("Restore the defaults", act(lambda: SceneCase.now().choices.set_value("settings", {})))
        form.addRow(self.defaults.button)

    def refresh(self, case: SceneCase, running: str | None) -> None:
        settings = case.settings
        for name, choice in self.choices.items():
            options = (None,) * _is_optional(name) + SETTINGS[name].choices
            choice.show({each: each or AUTOMATIC for each in options}, getattr(settings, name))
        for name, box in self.numbers.items():
            value = box.minimum if getattr(settings, name) is None else getattr(settings, name)
            if box.value != value:  # or it would undo what the user is typing
                box.blockSignals(True)
                box.value = value
                box.blockSignals(False)


def _is_optional(name: str) -> bool:
    return getattr(Settings, name) is None


def _number_box(name: str, setting: Setting, act: Act) -> Any:
    """An optional number reads "automatic" one step below its range."""
    low, high = setting.limits
    whole = isinstance(low, int)
    box = qt.QSpinBox() if whole else qt.QDoubleSpinBox()
    box.singleStep = step = 1 if whole else STEP
    box.setRange(low - step * _is_optional(name), high)
    box.specialValueText = AUTOMATIC * _is_optional(name)
    box.toolTip, box.keyboardTracking = setting.help, False
    signal = f"valueChanged({'int' if whole else 'double'})"
    box.connect(signal, act(lambda value: _set(name, value if value >= low else None)))
    return box


def _set(name: str, value: object) -> None:
    SceneCase.now().set_setting(name, value)
