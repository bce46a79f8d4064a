"""Evaluate, and the switch that renews the results after each edit."""

from collections.abc import Callable
from typing import Any

import qt

from ..live import Live
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action


def live_switch(live: Live, act: Act) -> Any:
    box = qt.QCheckBox("Live")
    box.toolTip = "Renew the results by themselves after each stroke in Segment Editor, correction or setting."
    box.connect("clicked(bool)", act(live.switch))
    return box


class EvaluateRow:
    def __init__(self, evaluate: Callable[[], None], live: Live, act: Act) -> None:
        self._live = live
        self.evaluate = Action("Evaluate", act(evaluate), "Finds breaks and lesions, computes FFR, and scores.")
        self.evaluate.button.styleSheet = "font-weight: bold;"
        self.live = live_switch(live, act)
        self.widget = controls.row(self.evaluate.button, self.live, stretch=(1, 0))

    def refresh(self, case: SceneCase, running: str | None) -> None:
        missing = None
        if "prediction" not in case.inputs:
            missing = "a prediction"
        elif "reference" not in case.inputs and case.changed_settings.get("flow_model") == "calibrated":
            missing = "a reference to calibrate on"
        text = "Updating…" if self._live.renewing else "Update the results" if case.changes else None
        self.evaluate.wait_for(running or missing, text)
        self.live.checked = self._live.on
